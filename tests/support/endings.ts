// Every way in which a real agent's run can end, go on by itself, or be prompted by something other than its caller.
// HAIL_TEST_ENDING, a regular expression, runs only the rows that it matches.

import assert from "node:assert/strict";
import { CLAUDE_ENDINGS } from "./claude_endings.ts";
import { COPILOT_HERMES_OPENCLAW_ENDINGS } from "./copilot_hermes_openclaw_endings.ts";
import { CODEX_ENDINGS } from "./codex_endings.ts";
import { GEMINI_OPENCODE_PI_ENDINGS } from "./gemini_opencode_pi_endings.ts";
import { jsonLines, Machine } from "./machine.ts";
import type { ModelRequest, Script } from "./model_server.ts";
import { needs } from "./programs.ts";
import {
  inTurn,
  REAL_AGENTS,
  type RealAgentName,
  setUpRealAgent,
  startOpenClawGateway,
} from "./real_agents.ts";
import { until } from "./waiting.ts";

interface Expected {
  outcome: string;
  /** By default the one that goes with the outcome. */
  code?: number;
  /** What is printed. After a failure without a reply, what the thread has kept. */
  reply?: string | RegExp;
  /** Must be in the error or among the warnings. Without it, an answered call must have neither. */
  says?: RegExp;
  check?(machine: Machine, requests: readonly ModelRequest[], thread: string): void | Promise<void>;
}

export interface Ending extends Expected {
  when: string;
  /** What the model does. `count` is how many requests of this call came before. */
  model(
    agent: (typeof REAL_AGENTS)[RealAgentName],
    machine: Machine,
  ): (request: ModelRequest, count: number) => ReturnType<Script>;
  message?: string;
  flags?: string[];
  /** Files in the home, for this row only. An object is laid over the keys of a JSON file. */
  files?: Partial<Record<RealAgentName, Record<string, string | object>>>;
  /** hail gets Ctrl-C once this file exists. */
  cancelsAt?: string;
  /** For what only some programs can do. */
  only?: RealAgentName[];
  /** Where a program differs. */
  but?: Partial<Record<RealAgentName, Partial<Ending>>>;
}

/** Its sentences differ, since Gemini CLI takes a repeated one for a loop. */
const REVIEW = "THE REVIEW." +
  Array.from({ length: 12 }, (_, i) => ` The loop in line ${i} reads one item past the end.`).join("");
const FULL = ["--permissions", "full"];
const STAYS_CUT = { outcome: "cut", reply: /^PART ONE,\s*$/ };

const ENDINGS: Ending[] = [
  {
    when: "an answer stops at the cap, and the model is asked to go on",
    model: () => (_, count) => count === 0 ? { text: "PART ONE, ", endsBy: "cap" } : { text: "PART TWO." },
    outcome: "answered",
    reply: /PART ONE,\s*PART TWO\./,
    but: { codex: STAYS_CUT, gemini: STAYS_CUT, opencode: STAYS_CUT, pi: STAYS_CUT, openclaw: STAYS_CUT },
  },
  {
    when: "every answer stops at the cap",
    model: () => () => ({ text: "PART ONE, ", endsBy: "cap" }),
    outcome: "cut",
    reply: /^PART ONE,/,
  },
  {
    when: "a long answer is followed by a tool call and a few words",
    model: ({ shell }) => inTurn({ ...shell("true"), said: REVIEW }, { text: "Done, see above." }),
    flags: FULL,
    outcome: "answered",
    reply: "Done, see above.",
    says: /Read it with: hail thread \S+ --steps/,
  },
  {
    when: "the last message is empty",
    model: ({ shell }) => ({ toolResults }) =>
      toolResults[0] === undefined ? { ...shell("true"), said: REVIEW } : { text: "" },
    flags: FULL,
    outcome: "cut",
    reply: REVIEW,
  },
  {
    when: "the model says nothing",
    model: () => () => ({ text: "" }),
    outcome: "failed",
    code: 6,
  },
  {
    when: "the model refuses the request as invalid",
    model: () => () => ({ status: 400, message: "The prompt is malformed." }),
    outcome: "failed",
    reply: /malformed/,
    but: { openclaw: { reply: /provider rejected the request/ } },
  },
  ...CLAUDE_ENDINGS,
  ...CODEX_ENDINGS,
  ...GEMINI_OPENCODE_PI_ENDINGS,
  ...COPILOT_HERMES_OPENCLAW_ENDINGS,
];

const EXIT_CODES = { answered: 0, limited: 75, timed_out: 75 };

/** Writes a row's files, until disposal. */
function layFiles(machine: Machine, files: Record<string, string | object> = {}) {
  const undo = new DisposableStack();
  for (const [path, content] of Object.entries(files)) {
    const old = machine.has(path) ? machine.read(path) : undefined;
    undo.defer(() => old === undefined ? Deno.removeSync(machine.path(path)) : void machine.write(path, old));
    const isText = typeof content === "string";
    machine.write(path, isText ? content : JSON.stringify({ ...JSON.parse(old ?? "{}"), ...content }));
  }
  return undo;
}

async function runEnding(name: RealAgentName, ending: Ending, machine: Machine, model) {
  using _files = layFiles(machine, ending.files?.[name]);
  const [before, act] = [model.requests.length, ending.model(REAL_AGENTS[name], machine)];
  model.next = (request) => act(request, model.requests.length - before - 1);
  const args = ["peer", "--json", ...ending.flags ?? [], "--", ending.message ?? "Do the work"];
  const asking = machine.start(args, { limitMs: 300_000 });
  if (ending.cancelsAt) {
    await until("the agent is at work", () => machine.has(ending.cancelsAt!), 120_000);
    asking.kill("SIGINT");
  }
  const { code, stdout, stderr } = await asking.done;
  const [end] = jsonLines(stdout || stderr.split("\n").findLast((line) => line.startsWith("{")) || "{}");
  const seen = `${stdout}${stderr}`;
  assert.equal(end.outcome, ending.outcome, seen);
  assert.equal(code, ending.code ?? EXIT_CODES[ending.outcome] ?? 4, seen);
  const reply = end.reply ?? (await machine.json(["thread", end.thread])).at(-1).text;
  if (typeof ending.reply === "string") assert.equal(reply, ending.reply);
  else if (ending.reply) assert.match(reply, ending.reply);
  const said = [end.error, ...end.warnings ?? []].join("\n").trim();
  if (ending.says) assert.match(said, ending.says);
  else if (end.ok) assert.equal(said, "");
  await ending.check?.(machine, model.requests.slice(before), end.thread);
}

/** One home serves all the rows, since a program's first start in a home costs far more than the next. */
export function testEndingsOf(name: RealAgentName) {
  const wanted = new RegExp(Deno.env.get("HAIL_TEST_ENDING") ?? "");
  Deno.test(`real ${name} gets the right outcome for each ending`, needs(name), async (t) => {
    await using machine = new Machine();
    machine.write("project/file", "");
    const { requests } = setUpRealAgent(name, machine, (request) => model.next(request));
    const model = { requests, next: inTurn() };
    if (name === "openclaw") await startOpenClawGateway(machine);
    machine.configure({ agents: { peer: { preset: name, cwd: "~/project" } } });
    for (const ending of ENDINGS) {
      if (ending.only?.includes(name) === false || !wanted.test(ending.when)) continue;
      await t.step(ending.when, () => runEnding(name, { ...ending, ...ending.but?.[name] }, machine, model));
    }
  });
}
