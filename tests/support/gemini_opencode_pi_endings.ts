// The rows of the table of endings that come from the source of Gemini CLI, OpenCode and pi.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import type { Ending } from "./endings.ts";
import type { Machine } from "./machine.ts";
import type { ModelRequest, Step } from "./model_server.ts";
import { inTurn, REAL_AGENT_NAMES, type RealAgentName } from "./real_agents.ts";

const ALL: RealAgentName[] = ["gemini", "opencode", "pi"];
const FULL = ["--permissions", "full"];
const OBJECTION = '{"decision": "deny", "reason": "Check again."}';
const BLOCK = OBJECTION.replace("deny", "block");
const LOOKALIKES = "-  uses: checkout@v7\n+ * @param x\n\n@param.md @{param.md} {{args}} $ARGUMENTS\n" +
  "!touch ran\n!`touch ran` !{touch ran}\n/init\n@file:param.md @diff /think high";

const GEMINI = ".gemini/settings.json";
const GEMINI_LISTING = { tool: "list_directory", input: { dir_path: "." } };
const OPENCODE = ".config/opencode/opencode.json";
const OPENCODE_SUBAGENT = {
  tool: "task",
  input: { description: "A job", prompt: "Run it", subagent_type: "general" },
};
const PI = ".pi/agent/settings.json";
const PI_EXTENSION = ".pi/agent/extensions/row.js";
const RETRYING = {
  gemini: { [GEMINI]: { general: { enableAutoUpdate: false, maxAttempts: 2 } } },
  pi: { [PI]: { retry: { enabled: true, baseDelayMs: 1 } } },
};
/** Gemini CLI writes its log about once a second. */
const UNTIL_CANCELLED = '[ -z "$GEMINI_TELEMETRY_OUTFILE" ] || ' +
  'until grep -q input_token_count "$GEMINI_TELEMETRY_OUTFILE"; do sleep 0.1; done; touch running; sleep 300';

const lastCall = (machine: Machine) => machine.query("SELECT * FROM calls ORDER BY ask DESC LIMIT 1")[0];
const piExtension = (body: string) => `export default (pi) => { ${body} };`;
const geminiHook = (event: string, command: string) => ({
  [GEMINI]: { hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } },
});

const copilotHook = (event: string, bash: string) => ({
  ".copilot/hooks/row.json": { version: 1, hooks: { [event]: [{ type: "command", bash }] } },
});

/** Takes `steps` one for each request, whoever makes it, and then says "Done." */
const inOrder = (...steps: Step[]) => (_: ModelRequest, count: number) => steps[count] ?? { text: "Done." };

export const GEMINI_OPENCODE_PI_ENDINGS: Ending[] = [
  {
    when: "a stream breaks, and the next one is whole",
    only: [...ALL, "copilot", "hermes", "openclaw"],
    files: RETRYING,
    model: () => (_, count) => count === 0 ? { text: "THE ANS", endsBy: "break" } : { text: "THE ANSWER." },
    outcome: "answered",
    reply: "THE ANSWER.",
    // It has the model continue, where the others start again.
    but: { hermes: { model: () => inOrder({ text: "THE ANS", endsBy: "break" }, { text: "WER." }) } },
  },
  {
    when: "a content filter stops the answer",
    only: [...ALL, "copilot", "hermes", "openclaw"],
    model: () => () => ({ text: "PART ONE,", endsBy: "refusal" }),
    outcome: "cut",
    reply: "PART ONE,",
    says: /content filter/,
    but: { openclaw: { reply: "" } },
  },
  {
    when: "the model stays overloaded",
    only: [...ALL, "copilot", "hermes"],
    model: () => () => ({ status: 503, message: "Try later.", headers: { "retry-after-ms": "1" } }),
    outcome: "limited",
    says: /overloaded.*Try later/,
  },
  {
    when: "the program denies a command",
    only: [...ALL, "copilot", "hermes", "openclaw"],
    files: {
      opencode: { [OPENCODE]: { permission: { bash: "ask" } } },
      pi: {
        [PI_EXTENSION]: piExtension(`pi.on("tool_call", () => ({ block: true, reason: "Not today." }))`),
      },
    },
    model: ({ shell }) => inTurn({ ...shell("touch denied"), said: "I will run it." }),
    outcome: "blocked",
    reply: "Done.",
    says: /denied: (run_shell_command|bash|terminal)\..*--permissions full/,
    check: (machine) => assert.ok(!machine.has("project/denied")),
    but: {
      hermes: { model: ({ shell }) => inTurn(shell("rm -rf ./build; touch denied")) },
      openclaw: {
        model: () =>
          inTurn({ tool: "exec", input: { command: "touch denied", host: "gateway", ask: "always" } }),
        says: /denied: exec\. Only its own settings/,
      },
      opencode: { reply: "I will run it." },
      pi: { says: /denied: bash\. Only its own settings/ },
    },
  },
  {
    when: "its own settings forbid a command",
    only: ["gemini", "opencode"],
    files: {
      gemini: {
        ".gemini/policies/row.toml":
          '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 100',
      },
      opencode: { [OPENCODE]: { permission: { bash: "deny" } } },
    },
    model: ({ shell }) => inTurn(shell("touch denied")),
    flags: FULL,
    outcome: "blocked",
    reply: "Done.",
    says: /denied: (run_shell_command|bash)\. Only its own settings/,
  },
  {
    when: "a subagent is denied a command",
    only: ["gemini", "opencode"],
    files: { opencode: { [OPENCODE]: { permission: { bash: "ask" } } } },
    model: ({ shell }) => inOrder(OPENCODE_SUBAGENT, shell("touch denied")),
    outcome: "blocked",
    says: /denied: (run_shell_command|task)\..*--permissions full/,
    check: (machine, requests) => assert.equal(lastCall(machine).input_tokens, 10 * requests.length),
    but: {
      gemini: {
        model: ({ shell }) =>
          inOrder(
            { tool: "invoke_agent", input: { agent_name: "generalist", prompt: "Run it" } },
            shell("touch denied"),
            { tool: "complete_task", input: { result: { response: "I could not." } } },
          ),
      },
    },
  },
  {
    when: "a hook or an extension makes the model go on after its answer",
    only: ["gemini", "pi", "copilot"],
    files: {
      copilot: copilotHook("agentStop", `mkdir "$HOME/objected" && echo '${BLOCK}'; true`),
      gemini: geminiHook("AfterAgent", `grep -q 'stop_hook_active":false' && echo '${OBJECTION}'; true`),
      pi: {
        [PI_EXTENSION]: piExtension(`let runs = 0;
          pi.on("agent_settled", () => void (runs++ || pi.sendUserMessage("Anything else?")))`),
      },
    },
    model: () => inOrder({ text: "THE REVIEW." }, { text: "Nothing to add." }),
    outcome: "answered",
    reply: "THE REVIEW.\n\nNothing to add.",
  },
  {
    when: "a hook or an extension keeps the prompt from the model",
    only: ["gemini", "pi", "copilot"],
    files: {
      copilot: copilotHook("userPromptSubmitted", `echo '${BLOCK}'`),
      gemini: geminiHook("BeforeAgent", `echo '${OBJECTION}'`),
      pi: { [PI_EXTENSION]: piExtension(`pi.on("input", () => ({ action: "handled" }))`) },
    },
    model: () => inOrder(),
    outcome: "failed",
    code: 6,
    says: /stopped by a hook: Check again/,
    but: { pi: { says: /gave no answer/ } },
  },
  {
    when: "a hook or an extension ends the run at a tool",
    only: ["gemini", "pi"],
    files: {
      gemini: geminiHook("AfterTool", `echo '{"continue": false, "stopReason": "Enough"}'`),
      pi: { [PI_EXTENSION]: piExtension(`pi.on("tool_result", (_, context) => void context.abort())`) },
    },
    model: ({ shell }) => inTurn({ ...shell("true"), said: "I will run it." }),
    flags: FULL,
    outcome: "cut",
    reply: "I will run it.",
    says: /stopped by (a hook: Enough|an extension)/,
  },
  {
    when: "the context overflows, and the program summarizes it and goes on",
    only: ["opencode", "pi"],
    files: { pi: { [PI]: { compaction: { keepRecentTokens: 1 } } } },
    model: ({ shell }) => ({ tools }, count) =>
      tools.length === 0
        ? { text: "THE SUMMARY." }
        : [shell("true"), { status: 400, message: "prompt is too long: 300000 tokens" }][count] ??
          { text: "THE ANSWER." },
    outcome: "answered",
    reply: "THE ANSWER.",
    check: (_, requests) => assert.match(requests.at(-1)!.body!, /THE SUMMARY/),
  },
  {
    when: "the answer fills the context, and the program summarizes it and prompts itself",
    only: ["opencode"],
    files: {
      opencode: {
        "project/opencode.json": {
          provider: { scripted: { models: { "scripted-model": { limit: { context: 1e5, output: 1000 } } } } },
        },
      },
    },
    model: () =>
      inOrder({ text: "THE REVIEW.", inputTokens: 1e5 }, { text: "THE SUMMARY." }, { text: "That is all." }),
    outcome: "answered",
    reply: "THE REVIEW.\n\nThat is all.",
  },
  {
    when: "the program finds the prompt too long, and never sends it",
    only: ["gemini"],
    files: { gemini: { "project/long.txt": "All work and no play. ".repeat(60_000) } },
    model: () => inOrder(),
    flags: ["--context", "project/long.txt", "--model", "gemma-4-31b-it"],
    outcome: "failed",
    code: 6,
    says: /never asked its model: the prompt is too long/,
  },
  {
    when: "the program's own limit on turns is reached",
    only: ["gemini", "opencode"],
    files: {
      gemini: { [GEMINI]: { model: { name: "gemini-2.5-pro", maxSessionTurns: 1 } } },
      opencode: { [OPENCODE]: { agent: { build: { steps: 2 } } } },
    },
    model: () => () => ({ ...GEMINI_LISTING, said: "I will look." }),
    outcome: "out_of_turns",
    reply: "I will look.",
    but: { opencode: { model: ({ shell }) => inTurn(shell("true"), { text: "So far." }), reply: "So far." } },
  },
  {
    when: "the model repeats one call until the program stops it",
    only: ["gemini"],
    model: () => () => GEMINI_LISTING,
    outcome: "out_of_turns",
    says: /kept repeating itself/,
  },
  {
    when: "the prompt holds what looks like a file to attach or a command to run",
    only: [...ALL, "copilot", "hermes", "openclaw"],
    files: Object.fromEntries(REAL_AGENT_NAMES.map((name) => [name, { "project/param.md": "PULLED" }])),
    message: LOOKALIKES,
    model: () => ({ userText }) => ({
      text: userText.includes(LOOKALIKES) && !userText.includes("PULLED") ? "As written." : userText,
    }),
    outcome: "answered",
    reply: "As written.",
    check: (machine) => assert.ok(!machine.has("project/ran")),
    but: {
      // It gets such a prompt as a command, which its conversation must keep.
      gemini: {
        check: async (machine, _, thread) =>
          assert.equal(await machine.ok(["peer", "And now?", "--thread", thread]), "As written."),
      },
    },
  },
  {
    when: "a hook puts its own text before a prompt with an @",
    only: ["gemini"],
    files: {
      gemini: geminiHook("SessionStart", `echo '{"hookSpecificOutput": {"additionalContext": "Be kind."}}'`),
    },
    message: LOOKALIKES,
    model: () => inOrder(),
    outcome: "answered",
    says: /an @ in the prompt may have pulled in a file/,
  },
  {
    when: "a command is still running in the background at the last message",
    only: ["gemini"],
    model: () =>
      inTurn({ tool: "run_shell_command", input: { command: "sleep 3; touch built", is_background: true } }),
    flags: FULL,
    outcome: "answered",
    reply: "Done.",
    says: /in the background, and ends such a command when it exits/,
  },
  {
    when: "the call is cancelled while a command runs",
    only: [...ALL, "copilot", "hermes"],
    model: ({ shell }) => inTurn(shell("true"), { ...shell(UNTIL_CANCELLED), said: "Building." }),
    flags: FULL,
    cancelsAt: "project/running",
    outcome: "cancelled",
    code: 130,
    reply: /Building\./,
    check(machine) {
      const { ask, input_tokens } = lastCall(machine);
      assert.ok(input_tokens >= 10, "The tokens so far are kept.");
      const starts = machine.query("SELECT text FROM events WHERE call = ? AND kind = 'tool_start'", ask);
      assert.match(starts.at(-1).text, /sleep 300/);
      assert.deepEqual(globSync(machine.path(".gemini/hail-log-*")), []);
    },
  },
];
