// The rows of the table of endings that come from the protocol and the source of Codex's app server.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import type { Ending } from "./endings.ts";
import { gate, type Machine, ROOT } from "./machine.ts";
import type { ModelRequest, Step } from "./model_server.ts";
import { isAlive, until } from "./waiting.ts";

const FULL = ["--permissions", "full"];
const CONFIG = ".codex/config.toml";
const WRITING_SERVER = `{command="${ROOT}/tests/support/writing_mcp_server.sh",args=["mine"]}`;
const HOOKS = ".codex/hooks.json";

const steps = (...all: Step[]) => () => (_: ModelRequest, count: number) => all[count] ?? { text: "Done." };
const setting = (assignment: string) => [`--extra-args=-c ${assignment}`];
const refusal = (status: number, error: object) => steps({ status, message: "", body: { error } });
const inBackground = (cmd: string) => ({ tool: "exec_command", input: { cmd, yield_time_ms: 250 } });
const goal = (verb: string, input: object) => ({ tool: `goals__${verb}_goal`, input });
const stepsOf = (machine: Machine, thread: string) => machine.ok(["thread", thread, "--steps"]);

/** Codex runs a hook only once the person has trusted its hash. */
function withHook(event: string, command: string, model: Ending["model"]): Pick<Ending, "files" | "model"> {
  const event_name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const hooks = [{ async: false, command, timeout: 600, type: "command" }];
  const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks })).digest("hex");
  return {
    files: { codex: { [HOOKS]: { hooks: { [event]: [{ hooks }] } } } },
    model(agent, machine) {
      const table = `[hooks.state."${machine.path(HOOKS)}:${event_name}:0:0"]`;
      machine.write(CONFIG, `${machine.read(CONFIG)}\n${table}\ntrusted_hash = "sha256:${hash}"\n`);
      return model(agent, machine);
    },
  };
}

const ROWS: Ending[] = [
  {
    when: "a stream breaks, and is retried",
    model: steps({ text: "THE ANS", endsBy: "break" }, { text: "THE ANSWER." }),
    flags: setting("model_providers.scripted.stream_max_retries=1"),
    outcome: "answered",
    reply: "THE ANSWER.",
    check: async (machine, _, thread) =>
      assert.equal((await stepsOf(machine, thread)).split("THE ANS").length, 2),
  },
  {
    when: "a stream breaks, and no retry is left",
    model: steps({ text: "THE ANS", endsBy: "break" }),
    outcome: "cut",
    reply: "THE ANS",
    says: /midway/,
  },
  {
    when: "a content filter stops the answer",
    model: steps({ text: "PART ONE,", endsBy: "refusal" }),
    outcome: "cut",
    reply: "PART ONE,",
    says: /content filter/,
  },
  {
    when: "the model is overloaded",
    model: refusal(503, { code: "server_is_overloaded" }),
    outcome: "limited",
    says: /overloaded.*at capacity/,
  },
  {
    when: "the plan's usage limit is reached",
    model: refusal(429, { type: "usage_limit_reached", plan_type: "pro" }),
    outcome: "limited",
    says: /usage limit/,
  },
  {
    when: "the prompt is too long for the model",
    model: refusal(400, {
      code: "context_length_exceeded",
      type: "invalid_request_error",
      message: "Too long.",
    }),
    outcome: "failed",
    reply: /context window/,
  },
  {
    when: "the conversation is compacted on the way",
    model: ({ shell }) => steps(shell("true"), { text: "A SUMMARY" }, { text: "THE ANSWER." })(),
    flags: setting("model_auto_compact_token_limit=5"),
    outcome: "answered",
    reply: "THE ANSWER.",
  },
  {
    when: "a final answer is followed by a tool call and commentary",
    model: ({ shell }) =>
      steps({ ...shell("true"), said: "THE ANSWER.", phase: "final_answer" }, {
        text: "Tidied.",
        phase: "commentary",
      })(),
    outcome: "answered",
    reply: "THE ANSWER.",
  },
  {
    when: "the model gives only commentary",
    model: steps({ text: "I will look.", phase: "commentary" }),
    outcome: "cut",
    reply: "I will look.",
    says: /without a final answer/,
  },
  {
    when: "the sandbox stops a command at once",
    model: ({ shell }) => steps(shell("touch denied"))(),
    outcome: "blocked",
    says: /denied: shell\. Use --permissions edit/,
    check: async (machine, _, thread) => assert.match(await stepsOf(machine, thread), /touch denied/),
  },
  {
    when: "a command fails by itself",
    model: ({ shell }) => steps(shell("cat missing"), shell("echo Permission denied; false"))(),
    outcome: "answered",
  },
  {
    when: "a rule forbids a command",
    files: {
      codex: { ".codex/rules/row.rules": 'prefix_rule(pattern = ["touch"], decision = "forbidden")' },
    },
    model: ({ shell }) => steps(shell("touch denied"))(),
    flags: FULL,
    outcome: "blocked",
    says: /denied: shell\. Only its own settings/,
  },
  {
    when: "the policy lets no patch be asked for",
    model: ({ write }) => steps(write("denied", "x"))(),
    flags: setting("approval_policy=never"),
    outcome: "blocked",
    says: /denied: apply_patch\./,
  },
  ...["on-request", "never"].map((policy): Ending => ({
    when: `an MCP tool needs an approval that nobody can give, under the policy ${policy}`,
    model: ({ mcp }) => steps(mcp("mine", "write", {}))(),
    flags: [...setting(`approval_policy=${policy}`), ...setting(`'mcp_servers.mine=${WRITING_SERVER}'`)],
    outcome: "blocked",
    says: /denied: mcp__mine__write\./,
  })),
  {
    when: "a hook refuses the prompt",
    ...withHook("UserPromptSubmit", "echo Not today. >&2; exit 2", steps()),
    outcome: "failed",
    code: 6,
    says: /hooks: Not today/,
  },
  {
    when: "a hook refuses a tool call",
    ...withHook("PreToolUse", "echo Not today. >&2; exit 2", ({ shell }) => steps(shell("true"))()),
    outcome: "blocked",
    says: /by a hook: Not today/,
  },
  {
    when: "a Stop hook sends the model back to work",
    ...withHook(
      "Stop",
      "[ -e ~/stopped ] || { touch ~/stopped; echo Run the tests. >&2; exit 2; }",
      ({ shell }) => steps({ text: "THE ANSWER." }, shell("true"), { text: "They pass." })(),
    ),
    outcome: "answered",
    reply: "THE ANSWER.\n\nThey pass.",
  },
  {
    when: "a goal makes Codex start another turn",
    model: steps(
      goal("create", { objective: "Fix it" }),
      { text: "Halfway." },
      goal("update", { status: "complete" }),
      { text: "Fixed." },
    ),
    outcome: "answered",
    reply: "Halfway.\n\nFixed.",
  },
  {
    when: "a goal runs out of its budget",
    model: ({ shell }) =>
      steps(goal("create", { objective: "Fix it", token_budget: 5 }), shell("true"), { text: "Halfway." })(),
    outcome: "out_of_turns",
    reply: /^Halfway\./,
    says: /budget/,
  },
  {
    when: "the call is cancelled on the way to a goal",
    model: ({ shell }) =>
      steps(goal("create", { objective: "Fix it" }), shell("touch ~/on-goal; sleep 300"))(),
    flags: FULL,
    cancelsAt: "on-goal",
    outcome: "cancelled",
    code: 130,
    // With the goal still active, Codex would never stop answering.
    check: async (machine, _, thread) =>
      assert.equal(await machine.ok(["peer", "Why?", "--thread", thread, "--timeout=30"]), "Done."),
  },
  {
    when: "a command ends after the answer",
    model: (_, machine) => (_request, count) => {
      if (count === 2) machine.write("build", "");
      return [inBackground(`${gate("build")}; sleep 1; touch ~/built`), { text: "Started." }][count] ??
        { text: "" };
    },
    flags: FULL,
    outcome: "answered",
    reply: "Started.",
    check: (machine) => assert.ok(machine.has("built")),
  },
  {
    when: "a server is left running, and the model stops it when reminded",
    model: () => ({ userText }, count) => {
      const session_id = Number(/Still running: .*sleep 300.*\(session (\d+)\)/.exec(userText)?.[1]);
      const stop = { tool: "write_stdin", input: { session_id, chars: "\x03", yield_time_ms: 250 } };
      return [inBackground("sleep 300"), { text: "It works." }, stop][count] ?? { text: "Stopped it." };
    },
    outcome: "answered",
    reply: "It works.\n\nStopped it.",
  },
  {
    when: "a server is still running at the time limit",
    model: steps(inBackground("echo $$ >~/server.pid; sleep 300"), { text: "It serves." }, { text: "" }),
    flags: [...FULL, "--timeout=5"],
    outcome: "cut",
    reply: "It serves.",
    says: /time limit[^]*background[^]*sleep 300/,
    check: async (machine) => assert.ok(!isAlive(await machine.pid("server"))),
  },
  {
    when: "a subagent is still working at the answer, and is then denied a patch",
    model({ write }) {
      const reminded = Promise.withResolvers<void>();
      return async ({ userText, toolResults }) => {
        if (userText.endsWith("THE JOB")) {
          await reminded.promise;
          return toolResults.length === 0 ? write("denied", "x") : { text: "THE REPORT" };
        }
        if (toolResults.length === 0) {
          return { tool: "multi_agent_v1__spawn_agent", input: { message: "THE JOB" } };
        }
        if (!userText.includes("Still running: subagent")) return { text: "Started." };
        reminded.resolve();
        return { text: "" };
      };
    },
    outcome: "blocked",
    reply: "Started.",
    says: /denied: apply_patch/,
    async check(machine, requests, thread) {
      assert.match(await stepsOf(machine, thread), /THE REPORT/);
      const [{ threads }] = await machine.json(["usage"]);
      assert.equal(threads.find((each) => each.thread === thread).input_tokens, 10 * requests.length);
    },
  },
  {
    when: "messages were queued for the conversation",
    model: () => ({ userText }) => ({ text: `To ${userText.split("\n").at(-1)}.` }),
    message: "one",
    outcome: "answered",
    async check(machine, requests, thread) {
      const threadId = JSON.parse(requests[0].body!).prompt_cache_key;
      const greeting = {
        clientInfo: { name: "other", version: "1" },
        capabilities: { experimentalApi: true },
      };
      const server = machine.spawn("codex", ["app-server"], { stdin: null });
      server.send(`${JSON.stringify({ id: 0, method: "initialize", params: greeting })}\n`);
      for (const text of ["two", "three"]) {
        const params = { threadId, clientUserMessageId: text, input: [{ type: "text", text }] };
        server.send(`${JSON.stringify({ id: text, method: "thread/queue/add", params })}\n`);
        await until("it is queued", () => server.soFar.stdout.includes(`"id":"${text}","result"`));
      }
      server.endInput();
      await server.done;
      const reply = await machine.ok(["peer", "four", "--thread", thread]);
      assert.match(reply, /To four\./);
      assert.match(reply, /To three\./);
    },
  },
  {
    when: "a variable in the context has the name of a skill",
    files: {
      codex: {
        "project/script.sh": "echo $deploy @file\n",
        ".agents/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploys\n---\nTHE SKILL",
      },
    },
    model: () => ({ userText }) => ({
      text: /THE SKILL/.exec(userText)?.[0] ?? /echo .*/.exec(userText)![0],
    }),
    flags: ["--context", "project/script.sh"],
    outcome: "answered",
    reply: "echo $deploy @file",
    check: async (machine) => assert.equal(await machine.ok(["peer", "Use $deploy"]), "THE SKILL"),
  },
];

export const CODEX_ENDINGS = ROWS.map((row): Ending => ({ ...row, only: ["codex"] }));
