// The rows of endings.ts that only Claude Code can meet.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Ending } from "./endings.ts";
import { gate, type Machine } from "./machine.ts";
import type { Step } from "./model_server.ts";
import { isAlive, until } from "./waiting.ts";

const FULL = ["--permissions", "full"];
const TOO_LONG = { status: 400, message: "prompt is too long: 1200000 tokens > 1000000 maximum" };

const bash = (command: string, more = {}) => ({ tool: "Bash", input: { command, ...more } });
const inBackground = (command: string) => bash(command, { run_in_background: true });
const steps = (...all: Step[]) => () => (_, count: number) => all[count] ?? { text: "ONE TOO MANY" };
const settings = (value: object) => ["--extra-args", `--settings '${JSON.stringify(value)}'`];
const hook = (event: string, command: string, more = {}) =>
  settings({ hooks: { [event]: [{ hooks: [{ type: "command", command, ...more }] }] } });
/** A command of sh that prints `value`, with no single quote in it. */
const printing = (value: object) => `echo ${JSON.stringify(JSON.stringify(value))}`;

/** An answer that stays open until `last` is done. */
function textThen(text: string, last: () => unknown): Step {
  return {
    text: (async function* () {
      yield text;
      await last();
    })(),
  };
}

/** Whether a transcript holds `text`, as it does once Claude Code has queued a message. */
function hasQueued(machine: Machine, text: string) {
  return globSync(".claude/projects/*/*.jsonl", { cwd: machine.home })
    .some((path) => machine.read(path).includes(text));
}

async function writeToInbox(machine: Machine, content: string) {
  const [path] = globSync(".claude/sessions/*.json", { cwd: machine.home })
    .map((file) => JSON.parse(machine.read(file)))
    .filter(({ pid }) => isAlive(pid)).map((session) => session.messagingSocketPath);
  using inbox = await Deno.connect({ transport: "unix", path });
  const line = JSON.stringify({ type: "user", message: { role: "user", content } });
  await inbox.write(new TextEncoder().encode(`${line}\n`));
  await until("Claude Code has queued the message", () => hasQueued(machine, content));
}

const saidOnce = (text: string): Ending["check"] => async (machine, _, thread) => {
  assert.equal((await machine.ok(["thread", thread, "--steps"])).split(text).length, 2);
};

const ROWS: Ending[] = [
  {
    when: "a stream breaks, and is retried",
    model: steps({ text: "HALF OF ", endsBy: "break" }, { text: "HALF OF IT" }),
    flags: settings({ env: { CLAUDE_CODE_MAX_RETRIES: "1" } }),
    outcome: "answered",
    reply: "HALF OF IT",
    check: saidOnce("HALF OF"),
  },
  {
    when: "a stream breaks, and the answer is fetched whole",
    model: steps({ text: "HALF OF ", endsBy: "break" }, { text: "HALF OF IT" }),
    outcome: "answered",
    reply: "HALF OF IT",
    check: saidOnce("HALF OF"),
  },
  {
    when: "the model is overloaded after some work",
    model: steps({ ...bash("true"), said: "Looking." }, { status: 529, message: "Overloaded" }),
    outcome: "limited",
    says: /overloaded: API Error: 529/,
  },
  {
    when: "a safeguard stops every answer",
    model: () => () => ({ text: "First, ", endsBy: "refusal" }),
    outcome: "failed",
    reply: /^First, [^]*safeguards flagged/,
  },
  {
    when: "the prompt is too long for the model",
    model: () => () => TOO_LONG,
    outcome: "failed",
    reply: /^Prompt is too long/,
  },
  {
    when: "the conversation is compacted on the way",
    model: steps(bash("echo a"), bash("echo b"), TOO_LONG, { text: "<summary>S</summary>" }, {
      text: "Done.",
    }),
    outcome: "answered",
    reply: "Done.",
  },
  {
    when: "Claude Code reaches its limit on turns",
    model: steps({ ...bash("true"), said: "So far." }),
    flags: ["--max-turns=1"],
    outcome: "out_of_turns",
    reply: "So far.",
  },
  {
    when: "Claude Code reaches its budget",
    model: steps({ ...bash("true"), said: "So far." }),
    flags: ["--extra-args=--max-budget-usd 0.00001"],
    outcome: "failed",
    reply: "So far.",
    says: /stopped at its budget/,
  },
  {
    when: "auto mode cannot check a command",
    model: steps(bash("sh file >copy"), { text: "All done." }),
    flags: ["--extra-args=--permission-mode auto"],
    outcome: "blocked",
    reply: "All done.",
    says: /denied: Bash[^]*safety check of its auto mode/,
  },
  {
    when: "a Stop hook sends the model back to work",
    model: steps({ text: "THE REVIEW" }, bash("true"), { text: "The tests pass." }),
    flags: hook("Stop", "[ -e ~/stopped ] || { touch ~/stopped; echo Run the tests >&2; exit 2; }"),
    outcome: "answered",
    reply: "THE REVIEW\n\nThe tests pass.",
  },
  {
    when: "a hook in the background wakes the model after its answer",
    model: steps({ text: "THE REVIEW" }, { text: "I fixed the lint." }),
    flags: hook("Stop", "[ -e ~/woken ] || { touch ~/woken; sleep 0.5; echo Lint >&2; exit 2; }", {
      asyncRewake: true,
    }),
    outcome: "answered",
    reply: "THE REVIEW\n\nI fixed the lint.",
  },
  {
    when: "a hook refuses the prompt",
    model: steps(),
    flags: hook("UserPromptSubmit", "echo Not on Fridays >&2; exit 2"),
    outcome: "failed",
    reply: /Not on Fridays$/,
    says: /never gave the message to its model/,
  },
  {
    when: "a hook ends the turn after a tool",
    model: steps({ ...bash("true"), said: "So far." }),
    flags: hook("PostToolUse", printing({ continue: false })),
    outcome: "cut",
    reply: "So far.",
    says: /stopped by one of its hooks/,
  },
  {
    when: "a hook puts a tool call off",
    model: steps(bash("true")),
    flags: hook(
      "PreToolUse",
      printing({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "defer" } }),
    ),
    outcome: "blocked",
    says: /denied: Bash[^]*put off/,
  },
  {
    when: "a background command ends long after the answer",
    // Longer than hail lets a program stay after its end.
    model: steps(inBackground("sleep 3; touch built"), { text: "Build started." }, { text: "BUILD PASSED" }),
    flags: FULL,
    outcome: "answered",
    reply: "Build started.\n\nBUILD PASSED",
    async check(machine, _, thread) {
      assert.ok(machine.has("project/built"));
      assert.match(
        await machine.ok(["thread", thread, "--steps"]),
        /Waiting for its background work: sleep 3/,
      );
    },
  },
  {
    when: "a background command ends during the answer, and the model adds an aside",
    model: (_, machine) =>
      steps(
        inBackground(`${gate("aside")} # ASIDE`),
        textThen("THE REVIEW", () => {
          machine.write("aside", "");
          return until("the command's end is queued", () => hasQueued(machine, 'ASIDE\\" completed'));
        }),
        { text: "Nothing to add." },
      )(),
    flags: FULL,
    outcome: "answered",
    reply: "THE REVIEW\n\nNothing to add.",
  },
  {
    when: "a server is still running in the background at the time limit",
    model: steps(inBackground("echo $$ >~/server.pid; sleep 300"), { text: "It serves on port 3000." }),
    flags: [...FULL, "--timeout=5"],
    outcome: "cut",
    reply: "It serves on port 3000.",
    says: /time limit[^]*background[^]*sleep 300/,
    check: async (machine) => assert.ok(!isAlive(await machine.pid("server"))),
  },
  {
    when: "a monitor reports, and then ends",
    model: (_, machine) => ({ userText }, count) => {
      const command = `${gate("event")}; echo DEPLOYED; ${gate("seen")}`;
      if (count === 0) return { tool: "Monitor", input: { description: "Log", timeout_ms: 60_000, command } };
      machine.write(count === 1 ? "event" : "seen", "");
      return { text: count === 1 ? "Watching." : /stream ended/.test(userText) ? "Over." : "Deployed." };
    },
    flags: ["--extra-args=--allowedTools Bash,Monitor"],
    outcome: "answered",
    reply: "Watching.\n\nDeployed.\n\nOver.",
  },
  {
    when: "a background subagent is denied a tool after the answer",
    model: () => {
      const started = Promise.withResolvers<void>();
      return async ({ userText, toolResults }, count) => {
        if (count === 0) return { tool: "Agent", input: { description: "Fix", prompt: "Fix it" } };
        if (userText.includes("<task-notification>")) return { text: "It is fixed." };
        if (userText.includes("[hail]")) return textThen("Started.", started.resolve);
        await started.promise;
        return toolResults.length === 0 ? bash("touch fixed") : { text: "REPORT" };
      };
    },
    outcome: "blocked",
    reply: "Started.\n\nIt is fixed.",
    says: /denied: Bash/,
  },
  {
    when: "the model wants to be woken later, and is told that it cannot be",
    model: steps(
      { tool: "ScheduleWakeup", input: { delaySeconds: 60, reason: "CI", prompt: "Check CI", noop: false } },
      { tool: "CronCreate", input: { cron: "* * * * *", prompt: "Check CI" } },
      { text: "Ask me again later." },
    ),
    outcome: "answered",
    reply: "Ask me again later.",
    check: (_, requests) => assert.match(requests[2].toolResults.join(), /no wakeup was scheduled.*disabled/),
  },
  {
    when: "another session writes to the inbox",
    model: (_, machine) =>
      steps(textThen("THE REVIEW", () => writeToInbox(machine, "Which branch?")), { text: "On main." })(),
    outcome: "answered",
    reply: "THE REVIEW",
    check: (_, requests) => assert.match(requests[1].userText, /Which branch\?/),
  },
];

export const CLAUDE_ENDINGS = ROWS.map((row): Ending => ({ ...row, only: ["claude"] }));
