import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { needs } from "../../support/programs.ts";
import { openTitles } from "../../support/questions.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { openScreen, openTerminal } from "../../support/screen.ts";
import { send } from "../../support/tasks.ts";
import { until } from "../../support/waiting.ts";

const PEER = { preset: "claude", cwd: "~/project" };
const promptFor = (file: string) => new RegExp(`> command: touch ${file}\\n[^]*= no: \\s*$`);

/** Real Claude Code, whose model makes each of the files with a command of its own. Returns those that exist. */
function touching(machine: Machine, ...files: string[]) {
  machine.write("project/file", "");
  setUpRealAgent(
    "claude",
    machine,
    inTurn(...files.map((file) => REAL_AGENTS.claude.shell(`touch ${file}`))),
  );
  return () => files.filter((file) => machine.has(`project/${file}`));
}

Deno.test(
  "a prompt at the terminal goes to the phone when the person leaves, and either answer ends both",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const made = touching(machine, "first", "second", "third");
    const { question, answer, telegram } = await withPhone(machine, PEER, { human: { channel: "auto" } });
    const screen = await openScreen(machine, ["peer", "Make them"]);
    await screen.shows(promptFor("first"));
    assert.deepEqual([telegram.posts, await openTitles(machine)], [[], ["Let peer use Bash?"]]);
    await machine.ok(["human", "away"]);
    assert.match(await answer(/Allow/), /touch first/);

    await screen.shows(promptFor("second"));
    const message = await question();
    await screen.press("n", "Enter");
    await until("its buttons are gone", () => telegram.buttons(message).length === 0);
    await screen.shows(promptFor("third"));
    await screen.press("y", "Enter");
    assert.match(await screen.shows(/exit=/), /Its prompt was answered with no[^]*exit=0/);
    assert.deepEqual(made(), ["first", "third"]);
    const decided = (await machine.json(["audit"])).filter(({ mode }) => mode === "permission");
    assert.deepEqual(decided.map(({ event, via }) => `${event} ${via.replace(/:.*/, "")}`), [
      "approved telegram",
      "rejected terminal",
      "approved terminal",
    ]);
  },
);

Deno.test(
  "a task's prompt waits on this machine while the person is here, and follows them to the phone",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const made = touching(machine, "first");
    const tables = { human: { channel: "auto" } };
    const { answer, telegram } = await withPhone(machine, { ...PEER, permissions: "ask" }, tables);
    const { id } = await send(machine, "peer", "Make it");
    await until("the prompt is open", async () => (await openTitles(machine)).length > 0);
    assert.deepEqual(telegram.posts, []);
    await machine.ok(["human", "away"]);
    await answer(/Allow/);
    assert.deepEqual([await machine.ok(["wait", id]), made()], ["Done.", ["first"]]);
  },
);

Deno.test(
  "silence at the terminal blocks the call, and holds it up only once",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const made = touching(machine, "first", "second");
    machine.configure({ agents: { peer: PEER }, human: { approval_timeout: "1s" } });
    const screen = await openScreen(machine, ["peer", "Make them"]);
    const shown = await screen.shows(/exit=/);
    assert.match(
      shown,
      /peer was blocked\. It was denied: Bash\. Its prompt got no answer\. .*--thread t-[^]*exit=4/,
    );
    assert.deepEqual([made(), (await machine.messages("question")).length], [[], 1]);
  },
);

Deno.test("two asks on one terminal take turns with their prompts", needs("claude", "tmux"), async () => {
  await using machine = new Machine();
  machine.write("project/file", "");
  setUpRealAgent("claude", machine, (request) => {
    const file = /Make (\w+)/.exec(request.userText)![1];
    return inTurn(REAL_AGENTS.claude.shell(`touch ${file}`))(request);
  });
  machine.configure({ agents: { peer: PEER } });
  const both = `for file in left right; do "$0" peer "Make $file" >/dev/null & done; wait`;
  const screen = await openTerminal(machine, ["sh", "-c", both, machine.program]);
  await until("both prompts are open", async () => (await openTitles(machine)).length === 2);
  const shown = await screen.shows(/= no: /);
  const [[, first], ...others] = shown.matchAll(/> command: touch (\w+)/g);
  assert.deepEqual(others, []);
  await screen.press("y", "Enter");
  const second = first === "left" ? "right" : "left";
  await screen.shows(new RegExp(`> command: touch ${second}\\n[^]*= no: `));
  await screen.press("n", "Enter");
  await screen.shows(/exit=0/);
  assert.deepEqual([machine.has(`project/${first}`), machine.has(`project/${second}`)], [true, false]);
});

Deno.test(
  "an edit is shown as a diff, and a yes to all edits covers a new file but no command",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const file_path = machine.write("project/cart", "one\ntwo\nthree\n");
    const { shell, write } = REAL_AGENTS.claude;
    setUpRealAgent(
      "claude",
      machine,
      inTurn(
        { tool: "Read", input: { file_path } },
        { tool: "Edit", input: { file_path, old_string: "one\ntwo\n", new_string: "one\n2\n" } },
        write(machine.path("project/notes"), "New"),
        shell("touch ran"),
      ),
    );
    machine.configure({ agents: { peer: PEER } });
    const screen = await openScreen(machine, ["peer", "Fix it"]);
    await screen.shows(/project\/cart\n> {2}one\n> -two\n> \+2\nAllow\? y = once, a = all edits .*= no: /);
    assert.match((await machine.messages("question"))[0].text, /> -two\n> \+2/);
    await screen.press("a", "Enter");
    await screen.shows(promptFor("ran"));
    await screen.press("n", "Enter");
    await screen.shows(/exit=0/);
    assert.deepEqual([
      machine.read("project/cart"),
      machine.read("project/notes"),
      machine.has("project/ran"),
    ], ["one\n2\nthree\n", "New", false]);
  },
);
