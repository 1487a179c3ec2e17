// What only Claude Code has. All that the programs share is in programs_test.ts.

import assert from "node:assert/strict";
import { storedTranscript } from "../../support/journal_rows.ts";
import { claude, claudeQuestion, installLiveClaude, MOD, openLiveClaude } from "../../support/live/claude.ts";
import { CuedModel } from "../../support/live/cued_model.ts";
import { openStage } from "../../support/live/stage.ts";
import { gate, Machine, ROOT } from "../../support/machine.ts";
import type { ModelRequest, Step } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { signal, until } from "../../support/waiting.ts";

/** Claude Code's limit on a hook's own time, and a little. */
const HOOK_BUDGET_MS = 11_000;

const subagent = (name: string): Step => ({
  tool: "Agent",
  input: { description: name, prompt: `Errand ${name}`, run_in_background: true },
});

/** A subagent runs one command, named for its errand, which lasts until the test ends it. */
function errand({ userText, toolResults }: ModelRequest): Step | undefined {
  const name = !userText.includes("Task 0") && /Errand (\w+)/.exec(userText)?.[1];
  if (!name) return undefined;
  return toolResults.length > 0 ? { text: "Subagent's words" } : claude.shell(`touch ${name}; ${gate()}`);
}

Deno.test("Claude Code's own dialogs and commands", needs("claude", "tmux"), async (test) => {
  await using machine = new Machine();
  const stage = await openStage(machine, {
    ...claude,
    install: (machine, script) => installLiveClaude(machine, (request) => errand(request) ?? script(request)),
  });
  const { model, terminal, name, live, listed, decision, converse, transcript, hides } = stage;
  const pending = (count: number) =>
    until(`${count} decisions are open`, async () => {
      const open = JSON.parse(await machine.ok(["human", "pending", "--json"]));
      return open.length === count && open;
    });
  const lastResult = ({ requests }) => requests.at(-1).toolResults.at(-1);
  let hasFailed = false;
  const step = async (name: string, run: () => Promise<void>) =>
    hasFailed ||= !await test.step(name, () =>
      run().catch(async (cause) => {
        throw new Error(`${await terminal.text()}\n${machine.read(".hail/daemon.log")}`, { cause });
      }));

  await step("/hail has three verbs, and is otherwise the skill", async () => {
    await terminal.enter("/hail status");
    await terminal.shows(/Not shared\. It is listed as home\/claude/);
    await terminal.enter("/hail connect");
    await terminal.shows(/Shared as home\/claude/);
    const cue = model.cue("consult");
    await terminal.enter(`/hail ${cue.prompt}`);
    assert.ok((await transcript(cue.reply)).includes(`user: /hail ${cue.prompt}`));
    assert.match(cue.requests[0].userText, /# Consulting other agents/);
    assert.doesNotMatch(cue.requests[0].body!, /Shared as/);
  });

  await step("each queued prompt has a turn of its own", async () => {
    const [held, ...queued] = [model.heldCue("first"), model.cue("second"), model.cue("third")];
    await terminal.enter(held.prompt);
    await held.heard();
    for (const { prompt } of queued) await machine.ok(["steer", live, "--queue", prompt]);
    held.finish();
    const said = await transcript(queued[1].reply);
    assert.ok(
      said.includes(queued.map((at) => `user: ${at.prompt}\nassistant: ${at.reply}`).join("\n")),
      said,
    );
    await listed({ state: "idle" });
  });

  await step("a stop also ends the steers that wait, and the model never sees a queued prompt", async () => {
    const held = model.heldCue("slow");
    await terminal.enter(held.prompt);
    await terminal.shows(new RegExp(held.start));
    const [steer, queued] = [model.cue("steer", { hang: true }), model.cue("queued", { hang: true })];
    await machine.ok(["steer", live, steer.prompt]);
    await machine.ok(["steer", live, "--queue", queued.prompt]);
    await machine.ok(["stop", live]);
    held.finish();
    await until("the last of them is stopped", () => {
      const events = machine.query("SELECT kind, text FROM events WHERE session IS NOT NULL ORDER BY seq");
      return events.some(({ text }) => text === steer.prompt) && events.at(-1)!.kind === "ending";
    });
    await listed({ state: "idle" });
    assert.match(await transcript(queued.prompt), /did not run the prompt: the turn before it was stopped/);
    const next = await converse(model.cue("after the stop"));
    assert.ok(!next.requests[0].body!.includes(queued.prompt));
    // The reply is on the screen before its turn is over, and the next step's ask needs an idle session.
    await transcript(next.reply);
    await listed({ state: "idle" });
  });

  await step("only the person's words come bare, and a refusal is told", async () => {
    const [persons, agents] = [model.cue("from the person"), model.cue("from an agent")];
    await machine.ok([live, persons.prompt]);
    assert.doesNotMatch(persons.requests[0].userText, /plugin sent a message/);
    await machine.ok([live, agents.prompt, "--mode=action"], { env: { HAIL_SELF: "colleague" } });
    assert.match(agents.requests[0].userText, /The hail plugin sent a message:[^]*from an agent/);
    const { code, stderr } = await machine.hail(["steer", live, "/exit"]);
    assert.notEqual(code, 0);
    assert.match(stderr, /did not take the prompt/);
  });

  await step("several questions are answered in turn, one with several choices", async () => {
    const questions = [
      claudeQuestion("Which size?", ["Small", "Large"]),
      claudeQuestion("Which extras?", ["Milk", "Sugar", "Ice"], true),
    ];
    const cue = model.cue("questions", { tool: "AskUserQuestion", input: { questions } });
    await terminal.enter(cue.prompt);
    await (await decision()).tap(/Large/);
    assert.match((await decision()).text, /Which extras\?[^]*For several/);
    await machine.ok(["human", "answer", (await pending(1))[0].id, "--text", "Milk, Ice"]);
    await terminal.shows(new RegExp(cue.reply));
    assert.match(lastResult(cue), /Which size\?"="Large".*Which extras\?"="Milk, Ice"/);
    assert.match(JSON.stringify(storedTranscript(machine)), /Answered: Large.*Answered: Milk, Ice/);
  });

  await step("a plan is sent back with the person's words, and then approved", async () => {
    const write = {
      tool: "Write",
      get input() {
        const [file_path] = /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(cue.requests.at(-1)!.body!)!;
        return { file_path, content: "# Brew\n\n1. Boil the water\n" };
      },
    };
    const present = { tool: "ExitPlanMode", input: {} };
    const cue = model.cue("plan", { tool: "EnterPlanMode", input: {} }, write, present, present);
    await terminal.enter(cue.prompt);
    assert.match((await decision()).text, /Go ahead with this plan\?[^]*Boil the water/);
    await machine.ok(["human", "answer", (await pending(1))[0].id, "--text", "Use cold water"]);
    const { tap } = await decision();
    assert.match(lastResult(cue), /has not approved the plan, and says: Use cold water/);
    await tap(/Approve/);
    await terminal.shows(new RegExp(cue.reply));
    assert.match(lastResult(cue), /approved/);
    await hides(/plan mode on/);
  });

  await step("each of three subagents' prompts gets its own answer, however late", async () => {
    const names = ["one", "two", "three"];
    const cue = model.cue("subagents", ...names.map(subagent));
    await terminal.enter(cue.prompt);
    for (const _ of names) await decision();
    const asked = Date.now();
    await machine.ok(["daemon", "restart"]);
    const decisions = [await decision(), await decision(), await decision()];
    const about = (name: string) => decisions.find(({ text }) => text.includes(`touch ${name};`))!;
    await terminal.shows(/A subagent asks to use Bash\. Press space/);
    await listed({ state: "waiting" });
    await until("a hook's time is up", () => Date.now() - asked > HOOK_BUDGET_MS);

    await about("two").tap(/Allow/);
    await until("the command runs", () => machine.has("two"));
    await about("one").tap(/Deny|Decline/);
    await pending(1);
    await terminal.press("Space");
    await pending(0);
    await terminal.shows(/touch three;[^]*Do you want to proceed/);
    assert.ok(!machine.has("three"));
    await claude.allow(terminal);
    await until("the command runs", () => machine.has("three"));
    machine.write("go", "");
    await until("the model has heard of all three", () => {
      return cue.requests.at(-1)!.body!.split("Subagent's words").length > names.length;
    });
    await hides(/A subagent asks/);
    await listed({ state: "idle" });
    assert.ok(!machine.has("one"));
    // An ending that comes during a turn begins none, but the first comes between turns.
    const said = await transcript('notice: Agent "');
    assert.doesNotMatch(said, /(user: Errand|user: Agent|assistant: Subagent)/);
    // The space is still in the prompt. A dialog that is closing would take this key.
    await terminal.press("BSpace");
  });

  await step("words typed in mid-turn are shown as typed, and a stop closes a dialog", async () => {
    const work = model.cue("work", claude.shell(gate("typed")));
    const typed = model.cue("typed", claude.shell("touch stopped"));
    await terminal.enter(work.prompt);
    await terminal.shows(claude.dialog);
    await claude.allow(terminal);
    await terminal.enter(typed.prompt);
    await hides(new RegExp(`─\\n❯\\s${typed.prompt}`));
    machine.write("typed", "");
    await terminal.shows(/touch stopped[^]*Do you want to proceed/);
    await pending(1);
    await machine.ok(["stop", live]);
    await Promise.all([pending(0), hides(claude.dialog), listed({ state: "idle" })]);
    const said = await transcript("touch stopped (failed)\nnotice: The turn was stopped.");
    assert.ok(said.includes(`user: ${typed.prompt}\n`));
    assert.ok(!machine.has("stopped"));
  });

  await step("Esc withdraws a prompt, and the turn has not failed", async () => {
    const asker = machine.start([live, model.cue("escape", claude.shell("touch escaped")).prompt]);
    await pending(1);
    await terminal.shows(claude.dialog);
    await terminal.press("Escape");
    await pending(0);
    await listed({ state: "idle" });
    assert.ok(!machine.has("escaped"));
    assert.match((await asker.done).stderr, /gave no answer\. The turn was stopped\./);
  });

  await step("after Esc in a turn it is held, which is said beforehand, until any input", async () => {
    const [slow, later] = [model.heldCue("interrupted"), model.cue("later")];
    await terminal.enter(slow.prompt);
    await terminal.shows(new RegExp(slow.start));
    await terminal.press("Escape");
    await terminal.shows(/No prompt from outside is taken/);
    slow.finish();
    await listed({ state: "held" });
    const advice = /was stopped in its terminal.*such as \/hail status/;
    assert.match((await machine.hail(["sessions"])).stderr, advice);
    for (const command of [[live], ["steer", live], ["steer", live, "--queue"]]) {
      const { code, stderr } = await machine.hail([...command, later.prompt]);
      assert.equal(code, 75, stderr);
      assert.match(stderr, advice);
    }
    assert.equal(later.requests.length, 0);
    await terminal.enter("/hail status");
    await Promise.all([listed({ state: "idle" }), hides(/No prompt from outside/)]);
    assert.equal(await machine.ok([live, later.prompt]), later.reply);
  });

  await step("a compaction and a reload of the mod repeat nothing", async () => {
    const { id } = await listed();
    const before = await converse(model.cue("before"));
    await terminal.enter("/compact");
    await transcript("The conversation was compacted.");
    await terminal.enter("/reload-plugins");
    await terminal.shows(/Reloaded/);
    const after = await converse(model.cue("after"));
    const text = await transcript(after.reply);
    assert.deepEqual([before, after].map(({ reply }) => text.split(reply).length - 1), [1, 1]);
    await listed({ id, shared: true });
  });

  await step("/resume goes back to a conversation's own transcript, and /exit ends it", async () => {
    const { id } = await listed();
    const [conversation] = [...Deno.readDirSync(machine.path(".claude/sessions"))]
      .filter(({ name }) => /^\d+\.json$/.test(name))
      .map(({ name }) => JSON.parse(machine.read(`.claude/sessions/${name}`)).sessionId);
    await terminal.enter("/clear");
    await listed({ name, id: new RegExp(`^(?!${id})`) });
    const aside = await converse(model.cue("aside"));
    await terminal.enter(`/resume ${conversation}`);
    await listed({ name, id, shared: true, state: "idle" });
    const back = model.cue("back");
    assert.equal(await machine.ok([live, back.prompt]), back.reply);
    const text = await transcript(back.reply);
    assert.deepEqual([stage.first, aside].map(({ reply }) => text.split(reply).length - 1), [1, 0]);
    await terminal.enter("/exit");
    await terminal.shows(/exit=0/);
    assert.ok((await machine.json(["sessions", "--all"])).every(({ state }) => state === "ended"));
  });
});

Deno.test(
  "the mod loads as written, starts a daemon in a deep home, waits for no frozen one, and skips hail's own",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const home = machine.env.HAIL_HOME = machine.path(`.hail/${"deep-".repeat(20)}`);
    const model = new CuedModel();
    await installLiveClaude(machine, (request) => errand(request) ?? model.script(request));
    const source = `${ROOT}/integrations/claude-code`;
    for (const { name } of Deno.readDirSync(`${source}/hooks`)) {
      assert.equal(machine.read(`${MOD}/hooks/${name}`), Deno.readTextFileSync(`${source}/hooks/${name}`));
    }

    const terminal = await openLiveClaude(machine, "scratch", "--debug-file", "debug.log");
    // A hook that waited would keep this dialog from being shown.
    const alone = model.cue("unshared", subagent("alone"));
    await terminal.enter(alone.prompt);
    await terminal.shows(/touch alone;[^]*Do you want to proceed/);
    machine.write("go", "");
    await claude.allow(terminal);
    await until("the subagent has ended", () => alone.requests.at(-1)!.body!.includes("Subagent's words"));
    await terminal.enter("/hail status");
    await terminal.shows(/No daemon is connected/);
    await terminal.enter("/hail connect");
    await terminal.shows(/Shared as home\/claude/);
    const { socket } = JSON.parse(machine.read(`${home}/claude.address`));
    assert.deepEqual([socket.length < 100, Deno.statSync(socket).mode! & 0o777], [true, 0o600]);

    const { pid } = JSON.parse(await machine.ok(["daemon", "status", "--json"]));
    machine.write("daemon.pid", `${pid}\n`);
    signal(pid, "SIGSTOP");
    const cue = model.cue("frozen", claude.shell("touch frozen"));
    await terminal.enter(cue.prompt);
    await terminal.shows(claude.dialog);
    await claude.allow(terminal);
    assert.doesNotMatch(await terminal.shows(new RegExp(cue.reply)), /error|fail/i);
    signal(pid, "SIGCONT");
    const { soFar, kill } = machine.start(["attach", "home/claude"]);
    await until("it has caught up", () => soFar.stdout.includes(cue.reply));
    kill();
    const hookLines = machine.lines("debug.log").filter((line) => /\bhail\b(?![-/])/.test(line));
    assert.deepEqual(hookLines.filter((line) => /\[(ERROR|WARN)\]|skipped|lingering/.test(line)), []);

    machine.env.HAIL_HOP = "1";
    const hailsOwn = await openLiveClaude(machine, "shop/own");
    delete machine.env.HAIL_HOP;
    await hailsOwn.enter("/hail connect");
    await hailsOwn.shows(/only for the person/);
    assert.deepEqual((await machine.json(["sessions"])).map(({ name }) => name), ["home/claude"]);
    await machine.ok(["daemon", "stop"]);
    await until("its socket is gone", () => !machine.has(socket));
  },
);
