// What only Codex's sessions do. The steps that all programs share are in programs_test.ts.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { greet } from "../../../src/agents/readers/codex_thread.ts";
import { CodexConnection } from "../../../src/live/drivers/codex/connection.ts";
import { codex, installLiveCodex, openLiveCodex } from "../../support/live/codex.ts";
import { openStage, type Stage } from "../../support/live/stage.ts";
import { gate, Machine, ROOT } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openTerminal } from "../../support/screen.ts";
import { isAlive, signal, until, untilGone } from "../../support/waiting.ts";

const HOME = "elsewhere/codex";
const SOCKET = ".codex/app-server-control/app-server-control.sock";
const SHOP = `[mcp_servers.shop]\ncommand = "sh"\nargs = ["${ROOT}/tests/support/asking_mcp_server.sh"]`;
const CHOSEN = new RegExp(Deno.env.get("HAIL_TEST_STEPS") ?? "");

const STEPS: Record<string, (stage: Stage) => Promise<void>> = {
  async "shows an edit that was waiting before it was shared"(stage) {
    const { machine, model, terminal, name, listed, decision } = stage;
    const path = machine.write("prices.txt", "tea 2\n");
    const cue = model.cue("edit", ...codex.edit(path, "tea 2", "tea 3"));
    await terminal.enter(cue.prompt);
    await listed({ state: "waiting", shared: false });
    assert.deepEqual(await machine.json(["human", "pending"]), [[]]);
    await machine.ok(["sessions", "share", name]);
    const withdrawn = await decision();
    await machine.ok(["sessions", "unshare", name]);
    await withdrawn.closed();
    await machine.ok(["sessions", "share", name]);
    const { text, tap } = await decision();
    assert.match(text, /-tea 2\n.*\+tea 3/);
    assert.equal(machine.read(path), "tea 2\n");
    await tap(/Allow/);
    await terminal.shows(new RegExp(cue.reply));
    assert.equal(machine.read(path), "tea 3\n");
    await listed({ state: "idle" });
  },

  async "puts a subagent's permission, and leaves its turn out"(stage) {
    const { machine, model, terminal, listed, decision, transcript } = stage;
    // The child's cue is the older, since the parent's requests hold both.
    const child = model.cue("help", codex.shell("echo ran >>helped"));
    const parent = model.cue("delegate", {
      tool: "multi_agent_v1__spawn_agent",
      input: { message: child.prompt },
    });
    await terminal.enter(parent.prompt);
    const { text, tap } = await decision();
    assert.match(text, /echo ran >>helped/);
    await listed({ state: "waiting" });
    await terminal.shows(codex.dialog);
    await tap(/Allow/);
    await until("the subagent has run it", () => machine.has("helped"));
    // Codex leaves a subagent's dialog on the screen, where a second yes must do nothing.
    await codex.allow(terminal);
    await stage.hides(codex.dialog);
    await listed({ state: "idle" });
    assert.deepEqual(machine.lines("helped"), ["ran"]);
    assert.doesNotMatch(await transcript(parent.reply), new RegExp(`user: ${child.prompt}`));
  },

  async "has an MCP tool allowed, and its form filled in"({ model, terminal, listed, decision }) {
    const cue = model.cue("order", { tool: "mcp__shop__order", input: {} });
    await terminal.enter(cue.prompt);
    await (await decision()).tap(/Allow/);
    const size = await decision();
    assert.match(size.text, /shop asks for: size[^]*What shall it be\?/);
    await terminal.shows(/What shall it be\?/);
    await size.tap(/Large/);
    await (await decision()).tap(/Yes/);
    await terminal.shows(new RegExp(cue.reply));
    assert.match(cue.requests.at(-1)!.toolResults.at(-1)!, /accept.*size:Large,wrapped:true/);
    await listed({ state: "idle" });
  },

  async "stops only its turn's command, and reports the prompt that was queued"(stage) {
    const { machine, model, terminal, live, listed, decision, transcript } = stage;
    const server = codex.shell("echo $$ >server.pid; exec sleep 600") as { tool: string; input: object };
    const start = model.cue("serve", { ...server, input: { ...server.input, yield_time_ms: 250 } });
    await terminal.enter(start.prompt);
    await (await decision()).tap(/Allow/);
    // The reply shows before its turn has ended, and a line typed then would join that turn.
    await transcript(start.reply);
    await listed({ state: "idle" });
    await terminal.shows(new RegExp(`${start.reply}\\s+Worked for|Worked for[^›]*${start.reply}`));
    await terminal.enter(model.cue("build", codex.shell(`echo $$ >build.pid; ${gate("never")}`)).prompt);
    await (await decision()).tap(/Allow/);
    const [serving, building] = [await machine.pid("server"), await machine.pid("build")];
    const queued = model.cue("too late");
    await machine.ok(["steer", live, queued.prompt, "--queue"]);
    await machine.ok(["stop", live]);
    await untilGone(building);
    assert.match(await transcript(queued.prompt), /did not run the prompt: the turn before it was stopped/);
    const next = model.cue("after the stop");
    assert.equal(await machine.ok([live, next.prompt]), next.reply);
    await listed({ state: "idle" });
    assert.deepEqual([isAlive(serving), queued.requests.length], [true, 0]);
    signal(serving, "SIGKILL");
  },

  async "goes on after a restart of Codex's daemon"(
    { machine, model, name, live, listed, transcript, first },
  ) {
    const { id } = await listed();
    const restart = await machine.spawn("sh", ["-c", "codex app-server daemon restart >/dev/null 2>&1"]).done;
    assert.equal(restart.code, 0);
    await listed({ id, name, state: "idle", shared: true });
    const cue = model.cue("after Codex's restart");
    assert.equal(await machine.ok([live, cue.prompt]), cue.reply);
    assert.equal((await transcript(cue.reply)).split(first.reply).length, 2);
  },

  async "is not held up by a frozen daemon of Codex's"({ machine, listed }) {
    const { pid } = JSON.parse(machine.read(`${HOME}/app-server-daemon/daemon.pid`));
    signal(pid, "SIGSTOP");
    const stopped = machine.daemons().at(-1)!;
    await machine.ok(["daemon", "restart"]);
    await until("the last daemon has gone", () => !isAlive(stopped), 10_000);
    assert.deepEqual(await machine.json(["sessions"]), []);
    await machine.ok(["daemon", "restart"]);
    await until("one daemon is left", () => machine.daemons().filter(isAlive).length === 1, 10_000);
    signal(pid, "SIGCONT");
    await listed({ state: "idle", shared: true });
  },

  async "has a plan revised, and then implemented once, from outside"(stage) {
    const { machine, model, terminal, live, listed, decision, transcript, hides } = stage;
    await codex.question!.before!(terminal);
    const plan = (words: string) => ({ text: `<proposed_plan>\n${words}\n</proposed_plan>` });
    await terminal.enter(model.cue("plan", plan("Paint it red.")).prompt);
    const first = await decision();
    assert.match(first.text, /Implement this plan\?[^]*Paint it red\./);
    await listed({ state: "waiting" });
    await terminal.press("Escape");
    await hides(/Implement this plan\?/);
    const revision = model.cue("revise", plan("Paint it teal."));
    const { steps } = revision;
    await machine.ok(["steer", live, revision.prompt]);
    await first.closed();
    const second = await decision();
    assert.match(second.text, /Paint it teal\./);
    await second.tap(/Yes/);
    await transcript("user: Implement the plan.");
    await listed({ state: "idle" });
    assert.match(
      revision.requests.at(-1)!.body!,
      /Paint it teal.*You are now in Default mode.*Implement the plan\./,
    );
    assert.deepEqual(revision.requests.map(({ body }) => JSON.parse(body!).reasoning.effort), [
      "medium",
      "high",
    ]);

    // The terminal still offers the plan, also to someone who comes back after a restart of hail's daemon.
    await machine.ok(["daemon", "restart"]);
    await listed({ state: "idle", shared: true });
    const thinking = Promise.withResolvers<void>();
    steps[0] = {
      text: {
        async *[Symbol.asyncIterator]() {
          await thinking.promise;
          yield "Painted again.";
        },
      },
    };
    await terminal.press("Enter");
    await transcript("so hail stopped this turn");
    await terminal.shows(/interrupted/i);
    await listed({ state: "idle" });
    thinking.resolve();
    await terminal.enter("Implement the plan.");
    await transcript("Painted again.");
  },

  async "has each step of a turn once, though hail's daemon restarts in it"(stage) {
    const { machine, model, terminal, listed, decision, transcript } = stage;
    const step = {
      ...codex.shell(`touch running; ${gate("restarted")}; echo $((6 * 7))nd`),
      said: "Counting now.",
    };
    const cue = model.cue("count", step);
    await terminal.enter(cue.prompt);
    await decision();
    await machine.ok(["daemon", "restart"]);
    await (await decision()).tap(/Allow/);
    await until("it runs", () => machine.has("running"));
    await machine.ok(["daemon", "restart"]);
    await listed({ state: "busy" });
    machine.write("restarted", "");
    const parts = [cue.prompt, "Counting now.", "touch running", cue.reply];
    assert.deepEqual((await transcript(cue.reply)).match(new RegExp(parts.join("|"), "g")), parts);
    assert.ok(stage.hasStored("42nd"));
    await listed({ state: "idle" });
  },

  async "takes another agent's words as a tool's output, in a thread that has had no turn"(stage) {
    const { machine, model, terminal, name, live, listed } = stage;
    const old = await listed();
    await terminal.enter("/new");
    await listed({ name, shared: true, id: new RegExp(`^(?!${old.id})`) });
    const cue = model.cue("from an agent");
    assert.equal(
      await machine.ok([live, cue.prompt, "--mode=action"], { env: { HAIL_SELF: "colleague" } }),
      cue.reply,
    );
    const [{ userText, toolResults }] = cue.requests;
    assert.ok(!userText.includes(cue.prompt));
    assert.match(toolResults.at(-1)!, new RegExp(`Another agent sent this, not the user[^]*${cue.prompt}`));
    await terminal.enter(`/resume ${old.id}`);
    await listed({ name, shared: true, id: old.id });
  },

  async "keeps what is said after the person has taken a turn back"(stage) {
    const { machine, model, terminal, listed, converse, transcript, hides } = stage;
    const wrong = await converse(model.cue("the wrong way"));
    await listed({ state: "idle" });
    await machine.ok(["daemon", "stop"]);
    await terminal.press("Escape");
    await terminal.shows(/esc again/i);
    await terminal.press("Escape");
    await terminal.shows(/enter|↵/i);
    await terminal.press("Enter");
    await hides(new RegExp(wrong.reply));
    await terminal.shows(new RegExp(`─\\s*\\n› ${wrong.prompt}`));
    await terminal.press("C-u");
    const right = await converse(model.cue("the right way"));
    await machine.ok(["daemon", "start"]);
    await listed({ state: "idle", shared: true });
    assert.match(await transcript(right.reply), new RegExp(`${wrong.reply}\\nuser: ${right.prompt}`));
  },

  async "stays when its model opens another conversation"({ machine, model, name, live, decision }) {
    const other = model.cue("on the side");
    const cue = model.cue("open", { tool: "mcp__codex_tui__create_thread", input: { prompt: other.prompt } });
    const asker = machine.start([live, cue.prompt]);
    await (await decision()).tap(/Allow/);
    assert.equal((await asker.done).stdout.trim(), cue.reply);
    await other.heard();
    const sessions = await until("both are listed", async () => {
      const found = await machine.json(["sessions"]);
      return found.length === 2 && found;
    });
    const listing = (found) => found.map((at) => [at.name, at.shared, at.id]).sort();
    assert.deepEqual(listing(sessions).map((at) => at.slice(0, 2)), [[name, true], [`${name}-2`, false]]);
    await machine.ok(["daemon", "restart"]);
    await until(
      "both are back as they were",
      async () => `${listing(await machine.json(["sessions"]))}` === `${listing(sessions)}`,
    );
  },

  async "outlasts its terminal until its work is over, is let go of, and is resumed in another"(stage) {
    const { machine, model, terminal, name, live, first, listed, decision, transcript } = stage;
    const { id } = (await machine.json(["sessions"])).find(({ shared }) => shared);
    const steps = [`touch begun; ${gate("quit")}`, "echo ran >>unattended"].map(codex.shell);
    const [last, queued] = [model.cue("the last", ...steps), model.cue("queued before the end")];
    const asker = machine.start([live, last.prompt]);
    await (await decision()).tap(/Allow/);
    await until("it runs", () => machine.has("begun"));
    await machine.ok(["steer", live, queued.prompt, "--queue"]);
    await terminal.enter("/quit");
    await terminal.shows(/exit=0/);
    await machine.ok(["daemon", "restart"]);
    await listed({ id, name, state: "busy", shared: true });
    machine.write("quit", "");
    await (await decision()).tap(/Allow/);
    assert.equal((await asker.done).stdout.trim(), last.reply);
    await until(
      "it has ended",
      async () => (await machine.json(["sessions", "--all"])).every(({ state }) => state === "ended"),
    );
    assert.match(await machine.ok(["attach", id]), new RegExp(`${last.reply}[^]*${queued.reply}`));
    assert.deepEqual(machine.lines("unattended"), ["ran"]);
    assert.equal((await machine.hail([live, "Anybody there?"])).code, 5);
    await until("Codex has unloaded it", () => !machine.has(`${HOME}/thread-writer-locks/${id}.lock`));
    await openLiveCodex(machine, "shop/fix", "resume", id);
    await listed({ id, name: "shop/fix", state: "idle", shared: true });
    const cue = model.cue("resumed");
    assert.equal(await machine.ok(["live:shop/fix", cue.prompt]), cue.reply);
    assert.equal((await transcript(cue.reply, "shop/fix")).split(first.reply).length, 2);
  },

  async "tells two terminals in one folder apart, and finds a turn that is resumed as it runs"(stage) {
    const { machine, model, converse, transcript, hasStored } = stage;
    const states = async () =>
      (await machine.json(["sessions"])).map(({ name, state }) => `${name} ${state}`).sort().join();
    await converse(model.cue("not for hail"), await openLiveCodex(machine, "private"));
    const closing = await openLiveCodex(machine, "shop/night");
    const cue = model.heldCue("overnight");
    await closing.enter(cue.prompt);
    await until(
      "all are listed",
      async () => await states() === "home/codex idle,shop/fix idle,shop/night busy",
    );
    await closing.close();
    await machine.ok(["daemon", "restart"]);
    const areListed = (last: string) =>
      until(last, async () => await states() === `home/codex idle,shop/fix idle,${last}`);
    await areListed("shop/night busy");
    await transcript(cue.prompt, "shop/night");
    await openLiveCodex(machine, "shop/morning", "resume", "--last");
    await areListed("shop/morning busy");
    await machine.ok(["daemon", "restart"]);
    await areListed("shop/morning busy");
    cue.finish();
    await transcript(cue.reply, "shop/morning");
    await areListed("shop/morning idle");
    const next = model.cue("by day");
    assert.equal(await machine.ok(["live:shop/morning", next.prompt]), next.reply);
    assert.ok(!hasStored("not for hail"));
  },

  async "whose process nobody collects gives way to a new Codex, is answered and stopped, and ends"(stage) {
    const { machine, model, decision } = stage;
    const named = async (name: string) => (await machine.json(["sessions"])).find((at) => at.name === name);
    const uncollected = "codex </dev/tty & echo $! >orphan.pid; exec sleep 600";
    await openTerminal(machine, ["sh", "-c", uncollected], "shop/left");
    const { id } = await until("it is listed", () => named("shop/left"));
    const cue = model.cue("left", codex.shell(`echo $$ >left.pid; ${gate("never")}`));
    const asker = machine.start(["live:shop/left", cue.prompt]);
    const first = await decision();
    signal(await machine.pid("orphan"), "SIGKILL");
    await openLiveCodex(machine, "shop/left");
    await first.closed();
    const { text, tap } = await decision();
    assert.match(text, /shop\/left-2: Allow/);
    assert.deepEqual([(await named("shop/left-2")).id, (await named("shop/left")).state], [id, "idle"]);
    await tap(/Allow/);
    const command = await machine.pid("left");
    assert.equal(await machine.ok(["stop", "live:shop/left-2"]), "Stopped the turn of shop/left-2.");
    await untilGone(command);
    assert.match((await asker.done).stderr, /stopped/);
    await until("it has ended", async () => !await named("shop/left-2"));
  },

  async "names the terminals that are off the daemon"({ machine }) {
    const count = (await machine.json(["sessions"])).length;
    assert.doesNotMatch((await machine.hail(["sessions"])).stderr, /codex/);
    machine.write(`${HOME}/fast.config.toml`, "");
    const ways = [["-c", "model_verbosity=low"], ["-p", "fast"], ["--no-daemon"]];
    const terminals = await Promise.all(ways.map((args) => openLiveCodex(machine, "off", ...args)));
    const advice = terminals.map(({ pid }, i) =>
      `(process ${pid}) is not on Codex's daemon. Start it without ${ways[i][0]}.`
    );
    await until("sessions names them", async () => {
      const { stderr } = await machine.hail(["sessions"]);
      return advice.every((line) => stderr.includes(line));
    });
    const { stdout } = await machine.hail(["doctor"]);
    for (const line of advice) assert.ok(stdout.includes(line), stdout);
    assert.equal((await machine.json(["sessions"])).length, count);
  },
};

Deno.test(
  "a plain Codex, on the daemon that it starts in CODEX_HOME",
  needs("codex", "tmux"),
  async (test) => {
    await using machine = new Machine();
    const stage = await openStage(machine, {
      ...codex,
      install(_, script) {
        installLiveCodex(machine, script, HOME, SHOP);
        // By default it keeps a thread that nobody follows for a minute.
        machine.write(
          `${HOME}/config.toml`,
          `thread_unload_delay_secs = 1\nmodel_reasoning_effort = "high"\n${
            machine.read(`${HOME}/config.toml`)
          }`,
        );
        return Promise.resolve();
      },
      async open(_, name) {
        assert.deepEqual(await machine.json(["sessions"]), []);
        assert.ok(!machine.has(`${HOME}/app-server-daemon`));
        return await openLiveCodex(machine, name);
      },
    });
    const [record] = globSync(`${HOME}/sessions/**/*.jsonl`, { cwd: machine.home });
    assert.match(machine.read(record), /"originator":"codex/);
    for (const [i, [name, run]] of Object.entries(STEPS).entries()) {
      if (i > 0 && !CHOSEN.test(name)) continue;
      const hasPassed = await test.step(name, () =>
        run(stage).catch(async (cause) => {
          const log = machine.lines(".hail/daemon.log").join("\n");
          throw new Error(
            `The screen:\n${(await stage.terminal.text()).trimEnd()}\nThe daemon's log:\n${log}`,
            { cause },
          );
        }));
      if (!hasPassed) break;
    }
  },
);

// The steps above have Codex unload a thread at once. Here it keeps one that was left, as it does by default.
Deno.test("hail does not guess which conversation a Codex shows", needs("codex", "tmux"), async () => {
  await using machine = new Machine();
  const stage = await openStage(machine, codex);
  const { model, terminal, name, live, first, converse, listed, transcript, hides, hasStored } = stage;
  const { id } = await listed();
  const share = ["sessions", "share", name];
  const unsure = /cannot tell yet which one its terminal shows\. Send a prompt there/;
  async function returnFromNew(words: string) {
    await terminal.enter("/new");
    await hides(new RegExp(first.reply));
    const { reply } = await converse(model.cue(words));
    await terminal.shows(new RegExp(`${reply}\\s+Worked for|Worked for[^›]*${reply}`));
    await terminal.enter(`/resume ${id}`);
    await terminal.shows(new RegExp(first.reply));
  }

  await machine.ok(["daemon", "stop"]);
  await returnFromNew("my salary");
  await machine.fails(75, share, unsure);
  await listed({ name, state: "held", shared: false });
  assert.match((await machine.hail(["sessions"])).stderr, unsure);
  await machine.ok(["daemon", "restart"]);
  await listed({ name, state: "held" });
  const typed = await converse(model.cue("back at work"));
  await listed({ id, name, state: "idle", shared: false });
  await machine.ok(share);
  await transcript(typed.reply);

  // Nothing has changed, though the other is still loaded.
  await machine.ok(["daemon", "restart"]);
  await listed({ id, name, state: "idle", shared: true });

  await machine.ok(["daemon", "stop"]);
  await terminal.enter("/new");
  await hides(new RegExp(first.reply));
  await converse(model.cue("my salary again"));
  await machine.ok(["daemon", "start"]);
  await listed({ name, state: "held", shared: false });
  const unseen = model.cue("unseen");
  assert.equal((await machine.hail([live, unseen.prompt])).code, 5);

  // Archiving unloads the threads that were left, as their minute would.
  const locks = globSync("*.lock", { cwd: machine.path(".codex/thread-writer-locks") }).sort();
  const [shown, ...left] = locks.map((lock) => lock.replace(".lock", "")).reverse();
  const daemon = new CodexConnection(machine.path(SOCKET), () => {}, () => Promise.resolve(null));
  await daemon.open();
  await greet(daemon);
  for (const threadId of left) await daemon.request("thread/archive", { threadId });
  daemon.close();
  await listed({ id: shown, name, state: "idle", shared: false });
  assert.deepEqual([unseen.requests.length, hasStored("my salary")], [0, false]);
});
