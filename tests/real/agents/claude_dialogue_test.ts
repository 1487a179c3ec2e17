import assert from "node:assert/strict";
import { ClaudeDialogue } from "../../../src/agents/readers/claude_dialogue.ts";
import { EventStreamReader } from "../../../src/agents/readers/event_stream.ts";
import { largeDiff } from "../../support/large_diff.ts";
import { Machine } from "../../support/machine.ts";
import type { Script } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { isAlive, until } from "../../support/waiting.ts";

const { shell, write } = REAL_AGENTS.claude;
const WAITS = { firstEventMs: 60_000, interruptMs: 60_000, commandMs: 60_000, hookMs: 60_000 };

/** Talks to real Claude Code with no hail around the dialogue, so that the test is the person. */
function converse(machine: Machine, script: Script, permissions = {}, waits = {}) {
  const { requests } = setUpRealAgent("claude", machine, script);
  const args = "-p --input-format stream-json --output-format stream-json --verbose " +
    "--include-partial-messages --permission-prompt-tool stdio --permission-mode acceptEdits";
  const env = { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" };
  const claude = machine.spawn("claude", args.split(" "), { stdin: null, env });
  const turn = { prompt: "Do the work", attachments: [], permissions, isLocal: true };
  const dialogue = new ClaudeDialogue(turn, { ...WAITS, ...waits });
  const reader = new EventStreamReader(dialogue);
  dialogue.begin({ cwd: machine.home, send: (line) => claude.send(`${line}\n`), end: claude.endInput });
  let read = 0;
  const pump = () => reader.push(claude.soFar.stdout.slice(read, read = claude.soFar.stdout.length));
  const pumping = setInterval(pump, 10);
  const reading = claude.done.then((exit) => {
    clearInterval(pumping);
    pump();
    return reader.finish(exit);
  });
  return { dialogue, reading, requests };
}

Deno.test("a steer during real Claude Code's last words is its next turn", needs("claude"), async () => {
  await using machine = new Machine();
  async function* lastWords() {
    yield "Done with spaces.";
    await until("the words have streamed", () => dialogue.hasWorked);
    assert.ok(await dialogue.steer("Use TABS."));
  }
  const script = ({ userText, toolResults }) =>
    !userText.includes("TABS")
      ? { text: lastWords() }
      : toolResults[0]
      ? { text: "Tabs." }
      : shell("sh -c :");
  const { dialogue, reading, requests } = converse(machine, script, { ask: () => Promise.resolve(true) });
  assert.deepEqual(await reading, { text: "Done with spaces.\n\nTabs." });
  assert.deepEqual([requests.length, requests[2].userText.split("TABS").length], [3, 2]);
  assert.deepEqual([dialogue.usage.inputTokens, dialogue.usage.outputTokens], [30, 15]);
  assert.deepEqual([dialogue.denied, await dialogue.steer("Too late")], [undefined, false]);
});

Deno.test("real Claude Code's plan is sent back, and then approved", needs("claude"), async () => {
  await using machine = new Machine();
  const [asked, answers] = [[], ["Keep the old API.", "Approve"]];
  const askQuestion = ({ body, options }) => {
    asked.push([body, ...options.map(({ label }) => label)]);
    return Promise.resolve(answers.shift());
  };
  const exit = { tool: "ExitPlanMode", input: {} };
  const script: Script = (request) =>
    inTurn(
      { tool: "EnterPlanMode", input: {} },
      // Its error names the plan's file.
      { ...exit, input: { plan: "?" } },
      write(/\/\S+\.md/.exec(request.toolResults[1])?.[0], "# The plan"),
      exit,
      exit,
      write(machine.path("built"), ""),
    )(request);
  const { dialogue, reading, requests } = converse(machine, script, { askQuestion });
  assert.deepEqual([await reading, dialogue.denied, machine.has("built")], [
    { text: "Done." },
    undefined,
    true,
  ]);
  assert.deepEqual(asked, Array(2).fill(["# The plan", "Approve", "Reject"]));
  const [revised, approved] = requests.at(-1).toolResults.slice(3);
  assert.match(revised, /not approved the plan, and says: Keep the old API\./);
  assert.match(approved, /has approved your plan/);
});

Deno.test("real Claude Code gets a typed answer, and no answer as none", needs("claude"), async () => {
  await using machine = new Machine();
  const options = ["Yes", "No"].map((label) => ({ label, description: label }));
  const asking = (...titles: string[]) => ({
    tool: "AskUserQuestion",
    input: { questions: titles.map((question) => ({ question, header: "H", multiSelect: false, options })) },
  });
  const answers = ["Only on staging", "No"];
  const askQuestion = () => Promise.resolve(answers.shift());
  const script = inTurn(asking("Migrate?"), asking("Back up?", "Drop it?"));
  const { dialogue, reading, requests } = converse(machine, script, { askQuestion });
  assert.deepEqual([await reading, dialogue.denied], [{ text: "Done." }, ["AskUserQuestion"]]);
  assert.match(requests[2].toolResults[0], /"Migrate\?"="Only on staging"/);
  assert.match(
    requests[2].toolResults[1],
    /"Back up\?" the user answered: No\n.*"Drop it\?".*did not answer/,
  );
});

Deno.test("a subagent of real Claude Code gets a permission after the answer", needs("claude"), async () => {
  await using machine = new Machine();
  const script: Script = async ({ userText, toolResults }) => {
    if (userText.includes("<task-notification>")) {
      return toolResults.length < 2 ? shell("sh -c 'touch checked'") : { text: "It is fixed." };
    }
    if (userText.includes("Do the work")) {
      return toolResults[0]
        ? { text: "Started." }
        : { tool: "Agent", input: { description: "Fix", prompt: "Fix" } };
    }
    await until("the first turn is over", () => dialogue.result);
    return toolResults[0] ? { text: "REPORT" } : shell("sh -c 'touch fixed'");
  };
  const { dialogue, reading } = converse(machine, script, { ask: () => Promise.resolve(true) });
  assert.deepEqual(await reading, { text: "Started.\n\nIt is fixed." });
  assert.deepEqual([machine.has("fixed"), machine.has("checked"), dialogue.usage.inputTokens], [
    true,
    true,
    60,
  ]);
});

Deno.test("real Claude Code is reminded of a server that it left running", needs("claude"), async () => {
  await using machine = new Machine();
  const server = { command: "echo $$ >server.pid; sleep 300", run_in_background: true };
  const script: Script = async ({ userText, toolResults }) => {
    const task_id = /Still running: .*sleep 300 \(task (\w+)\)/.exec(userText)?.[1];
    if (!toolResults[0]) return { tool: "Bash", input: server };
    await machine.pid("server");
    if (!task_id) return { text: "The page works." };
    return toolResults[1] ? { text: "Stopped the server." } : { tool: "TaskStop", input: { task_id } };
  };
  const { reading } = converse(machine, script, { ask: () => Promise.resolve(true) }, { commandMs: 50 });
  assert.deepEqual(await reading, { text: "The page works.\n\nStopped the server." });
  assert.ok(!isAlive(await machine.pid("server")));
});

Deno.test("an interrupt ends real Claude Code's command, and tells the cost", needs("claude"), async () => {
  await using machine = new Machine();
  const script = inTurn(shell("echo $$ >command.pid; sleep 300"));
  const { dialogue } = converse(machine, script, { ask: () => Promise.resolve(true) });
  const pid = await machine.pid("command");
  await until("the tokens are known", () => dialogue.usage.outputTokens === 5);
  await dialogue.cancel();
  assert.deepEqual([dialogue.usage.inputTokens, dialogue.usage.cost > 0], [10, true]);
  await until("the command has ended", () => !isAlive(pid));
});

Deno.test(
  "real Claude Code gets 4 MiB as written, here and over SSH, and only a slash command attaches an @path",
  needs("claude", "sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    const agent = { preset: "claude", cwd: "~" };
    machine.configure({ agents: { here: agent, there: { ...agent, host: "box" } } });
    const message = `!touch ran\n/clear\n@param é\u2028\\n\n.\n${largeDiff(4_000_000)}end`;
    for (const [name, host] of [["here", machine], ["there", far]] as const) {
      host.write("param", "IN_THE_FILE");
      host.write(".claude/commands/mine.md", "Look at @param");
      // No model's window holds that much.
      host.write(".claude/settings.json", '{"env": {"CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE": "9000000"}}');
      const { requests } = setUpRealAgent("claude", host, inTurn());
      assert.equal(await machine.ok([name], { stdin: message }), "Done.");
      assert.ok(requests[0].userText.includes(`\n---\n${message}`));
      assert.deepEqual([requests[0].body.includes("IN_THE_FILE"), host.has("ran")], [false, false]);
      await machine.ok([name, "/mine"]);
      assert.ok(requests[1].body.includes("IN_THE_FILE"));
    }
  },
);
