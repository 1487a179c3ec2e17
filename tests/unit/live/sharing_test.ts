import assert from "node:assert/strict";
import { runVerb } from "../../../integrations/claude-code/hooks/command.ts";
import { Session as ClaudeSession } from "../../../integrations/claude-code/hooks/session.ts";
import { Link } from "../../../integrations/common/link.ts";
import { Uplinks } from "../../../integrations/opencode/uplinks.ts";
import { memory } from "../../../integrations/pi/memory.ts";
import { Sharing } from "../../../integrations/pi/sharing.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";
import { until } from "../../support/waiting.ts";
import { filesHolding } from "../../support/questions.ts";

/** Above the largest process id of Linux and macOS. */
const NO_PROCESS = 2 ** 22 + 1;

Deno.test("sessions are named folder/program, and keep their names whoever comes back first", async () => {
  await using machine = await HubMachine.start();
  const all = [
    { id: "a", pid: Deno.pid },
    { id: "b" },
    { id: "c", program: "codex", dir: machine.path("my app") },
    { id: "d", tmux: { session: "main", window: "zsh" } },
    { id: "e", tmux: { session: "shop/fix" } },
  ];
  const joined = async (sessions) => {
    const names = [];
    for (const found of sessions) names.push((await machine.join(found)).reports.name);
    return names;
  };
  const names = ["shop/claude", "shop/claude-2", "my-app/codex", "shop/claude-3", "shop/fix"];
  assert.deepEqual(await joined(all), names);
  await machine.restart();
  assert.deepEqual(await joined(all.slice(1).toReversed()), names.slice(1).toReversed());
  assert.deepEqual(await joined([{ id: "newcomer" }, all[0]]), ["shop/claude-4", "shop/claude"]);
});

Deno.test("nothing that is said is kept until the session is shared, and only the person can share", async () => {
  await using machine = await HubMachine.start();
  const { reports, driver, row, begin, finish } = await machine.join();
  reports.title("A private title");
  begin("A private prompt");
  reports.draft("A private draft");
  assert.equal(
    await reports.askPermission({ tool: "Bash", details: "private" }, AbortSignal.any([])),
    undefined,
  );
  assert.deepEqual([driver.isShared, row().state, row().title], [false, "busy", ""]);
  assert.deepEqual([machine.daemon.hub.draftOf(row().id), filesHolding(machine, "private")], ["", []]);
  finish("No key", false);
  assert.equal(row().state, "failed");

  await machine.fails(7, ["sessions", "share", "shop/claude"], /person/, { env: { HAIL_SELF: "claude" } });
  await machine.ok(["sessions", "share", "shop/claude"]);
  assert.deepEqual([driver.isShared, row().title], [true, "A private title"]);
  await machine.ok(["sessions", "unshare", "shop/claude"]);
  assert.deepEqual([driver.isShared, row().title], [false, ""]);
});

Deno.test("the last choice wins, after a restart and in a new conversation too", async () => {
  await using machine = await HubMachine.start();
  const program = { instance: "one", tmux: { session: "shop/fix" } };
  const isShared = async (found) => (await machine.join({ ...program, ...found })).driver.isShared;
  const { reports, driver } = await machine.join(program);
  assert.equal(driver.isShared, true);
  reports.choose(true);
  await machine.ok(["sessions", "unshare", "shop/fix"]);
  await machine.restart();
  assert.equal(await isShared({ share: true }), false, "the program repeats an older choice");
  assert.equal(await isShared({ share: true, id: "second" }), false);

  await machine.ok(["sessions", "share", "shop/fix"]);
  await machine.restart();
  assert.equal(await isShared({ share: true, id: "third", isNew: true }), true);
  await machine.restart();
  assert.equal(await isShared({ share: false, id: "third" }), false, "it was chosen while no daemon ran");
  assert.equal(await isShared({ instance: "two", id: "fourth" }), true, "another program has made no choice");
});

Deno.test("a share carries over to a new conversation, and never to one that has a past", async () => {
  await using machine = await HubMachine.start();
  const open = (id: string, isNew = false) => machine.join({ id, instance: "one", isNew });
  const isShared = async (id: string, isNew = false) => (await open(id, isNew)).driver.isShared;
  await open("seen");
  (await open("work", true)).reports.choose(true);
  for (const id of ["seen", "never-seen"]) {
    assert.deepEqual([await isShared(id), await isShared("work")], [false, true], id);
  }
  assert.equal(await isShared("seen", true), false, "it is not new to hail");
  assert.equal(await isShared("after-a-private-one", true), false);
  assert.deepEqual([await isShared("work"), await isShared("more-work", true)], [true, true]);
});

Deno.test("an unshare carries over only to a conversation that is not shared already", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const open = (id: string, more = {}) => machine.join({ id, instance: "one", ...more });
  const isShared = async (id: string, more = {}) => (await open(id, more)).driver.isShared;
  await open("seen");
  const alpha = await open("alpha");
  alpha.reports.choose(true);
  alpha.begin("Work");
  alpha.finish("Alpha result");
  (await open("beta", { isNew: true })).reports.choose(false);
  for (const id of ["never-seen", "beta"]) {
    assert.deepEqual([await isShared(id), await isShared("alpha")], [false, true], id);
    await open("beta");
  }
  assert.equal(await isShared("seen"), true);
  assert.match(await machine.ok(["search", "Alpha"]), /Alpha result/);
  // The person has typed /hail disconnect in another conversation while no daemon ran.
  assert.equal(await isShared("alpha", { followsUnshare: true }), true);
  assert.equal(await isShared("new", { followsUnshare: true, isNew: true }), false);
});

Deno.test("a disconnect that no daemon has heard stays with its conversation, in each program", () => {
  const pi = new Sharing();
  const claude = new ClaudeSession({ showStatus() {} } as never, "", "", "a");
  const opencode = new Uplinks({ instance: "one", toolRunsFor: () => [] });
  const programs = {
    pi: {
      enter: (id) => pi.enter(id, false),
      disconnect: () => pi.choose(false),
      isUnshared: () => memory.share === false,
    },
    claude: {
      enter: (id) => claude.enter(id),
      disconnect: () => runVerb("disconnect", claude),
      isUnshared: () => claude.choice?.isShared === false,
    },
    opencode: {
      enter: (id) => opencode.follow({ id, dialogs: [], prompts: {}, conversation: {} } as never, []),
      disconnect: () => opencode.shown!.choose(false),
      isUnshared: () => opencode.shown!.hasUnheardUnshare,
    },
  };
  // No daemon is looked for.
  const { run } = Link.prototype;
  Link.prototype.run = () => Promise.resolve();
  try {
    for (const [name, { enter, disconnect, isUnshared }] of Object.entries(programs)) {
      enter("a");
      disconnect();
      enter("b");
      assert.ok(!isUnshared(), name);
      enter("a");
      assert.ok(isUnshared(), name);
    }
    assert.deepEqual([memory.followsUnshare, claude.followsUnshare], [true, true]);
  } finally {
    Link.prototype.run = run;
  }
});

Deno.test("two sessions of one program keep their names and their sharing, in whichever order they return", async () => {
  await using machine = await HubMachine.start();
  const open = (id: string, follows: string, ...beside: string[]) =>
    machine.join({ id, instance: "one", pid: Deno.pid, isNew: true, follows, beside });
  const facts = ({ row }) => `${row().name} ${row().state} ${row().isShared}`;
  await open("left", "left");
  (await open("shown", "left", "left")).reports.choose(true);
  await machine.restart();
  const [shown, left] = [await open("shown", "shown", "left"), await open("left", "left", "shown")];
  assert.deepEqual([left, shown].map(facts), ["shop/claude idle false", "shop/claude-2 idle true"]);
  assert.equal((await open("unheard-of", "unknown", "left", "shown")).row().isShared, false);
  const next = await open("next", "shown");
  assert.deepEqual([shown, next].map(facts), ["shop/claude-2 ended true", "shop/claude idle true"]);
});

Deno.test("a program's name means the conversation on its screen, and an ask stays with the one that it left", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const open = (id: string, isShown: boolean, follows: string, ...beside: string[]) =>
    machine.join({ id, instance: "one", pid: Deno.pid, isShown, follows, beside });
  const names = (...sessions) => sessions.map(({ row }) => row().name);
  const left = await open("left", true, "left");
  const { thread } = left.row();
  const asker = machine.hail(["live:shop/claude", "Work"]);
  await left.takePrompt();
  const shown = await open("shown", true, "left", "left");
  assert.deepEqual([...names(shown, left), shown.row().thread], ["shop/claude", "shop/claude-2", thread]);
  machine.daemon.hub.show("left");
  assert.deepEqual(names(left, shown), ["shop/claude", "shop/claude-2"]);
  machine.daemon.hub.show("shown");
  left.finish("Done");
  assert.equal((await asker).stdout, "Done\n");
  assert.deepEqual(machine.query("SELECT thread FROM outbox WHERE heading LIKE '%claude-2 →%'"), [{
    thread: left.row().thread,
  }]);

  // The screen has changed while no daemon ran.
  await machine.restart();
  const back = [await open("left", true, "left", "shown"), await open("shown", false, "shown", "left")];
  assert.deepEqual(names(...back), ["shop/claude", "shop/claude-2"]);

  back[0].reports.leave("ended");
  machine.daemon.hub.show("shown");
  assert.deepEqual(names(shown), ["shop/claude"]);
});

Deno.test("last night's result is found by name after a /new that was never used", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const night = await machine.join({ id: "last-night", instance: "one" });
  night.begin("Work");
  night.finish("The result");
  const empty = await machine.join({ id: "empty", instance: "one", isNew: true });
  const { soFar, done } = machine.start(["attach", "shop/claude"]);
  await until("it names the one before", () => soFar.stderr.includes("hail attach last-nig"));
  empty.reports.leave("ended");
  await done;
  assert.match(await machine.ok(["attach", "shop/claude"]), /The result/);
});

Deno.test("a setting shares all sessions or some folders, unless the person has chosen", async () => {
  await using machine = await HubMachine.start({ live: { share: ["~/shop", "~/not-there"] } });
  Deno.mkdirSync(machine.path("shop"));
  Deno.symlinkSync(machine.path("shop"), machine.path("link"));
  const sessions = [];
  for (const dir of ["shop", "shop/api", "link", "shopping"]) {
    sessions.push(await machine.join({ id: dir, dir: machine.path(dir) }));
  }
  const shared = () => sessions.map(({ driver }) => driver.isShared);
  assert.deepEqual(shared(), [true, true, true, false]);
  sessions[0].reports.choose(false);
  sessions[1].reports.choose(true);
  for (const share of [true, false]) {
    machine.configure({ live: { share } });
    await machine.daemon.tick();
    assert.deepEqual(shared(), [false, true, share, share]);
  }
  machine.configure({ live: { share: ["shop"] } });
  assert.match((await machine.hail(["list"])).stderr, /live.*share.*list of folders/);
});

Deno.test("an ended session stays readable by its id, and by its name until another has that", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const old = await machine.join({ id: "old-conversation", instance: "one" });
  old.begin("[hail] from: user · to: live:shop/claude\n---\nWork all night, token=abcdef123456");
  old.reports.title("[hail] from: user · to: live:shop/claude");
  old.finish("Last night's result");
  const fresh = await machine.join({ id: "new-conversation", instance: "one", pid: NO_PROCESS });
  assert.deepEqual([old.row().state, old.driver.isClosed, fresh.reports.name], [
    "ended",
    true,
    "shop/claude",
  ]);
  assert.equal(old.row().title, "Work all night, token=[redacted]");
  fresh.begin("Good morning");
  fresh.reports.leave("offline");
  await machine.daemon.tick();
  assert.equal(fresh.row().state, "ended");
  assert.equal(await machine.ok(["attach", "shop/claude"]), "user: Good morning");

  await machine.join({ id: "another-program" });
  assert.match(await machine.ok(["attach", "old-con"]), /assistant: Last night's result$/);
  assert.equal(await machine.ok(["attach", "new-conversation"]), "user: Good morning");
  await machine.fails(5, ["live:old-conversation", "More"], /has ended/);
});

Deno.test("a long output keeps its end, an edit its whole input, and a message is stored once", async () => {
  await using machine = await HubMachine.start({ live: { share: true } });
  const { reports } = await machine.join();
  const edit = {
    file_path: "a.ts",
    old_string: "old line\n".repeat(2000),
    new_string: "new line\n".repeat(2000),
  };
  const output = `${"test ... ok\n".repeat(100_000)}3 failed`;
  for (const _ of [1, 2]) {
    reports.message([{ kind: "tool_start", id: "1", tool: "Edit", text: JSON.stringify(edit) }], 1);
    reports.message([{ kind: "tool_end", id: "2", tool: "Bash", isOk: false, text: output }], 2);
  }
  reports.leave("ended");
  const [input, result, ...more] = machine.query("SELECT text FROM events ORDER BY seq");
  assert.deepEqual([JSON.parse(input.text), result.text.length < 2100, more], [edit, true, []]);
  assert.match((await machine.json(["attach", "shop/claude"])).at(-1).text, /3 failed$/);
});

Deno.test("sharing a long day's session keeps all of it, and posts only its end to Telegram", async () => {
  await using machine = await HubMachine.start();
  const { reports, driver, begin } = await machine.join();
  for (let turn = 1; turn <= 200; turn++) {
    driver.past.push({ kind: "prompt", text: `Prompt ${turn}` }, {
      kind: "ending",
      text: `Reply ${turn}`,
      isOk: true,
    });
  }
  reports.choose(true);
  begin("New");
  const posts = machine.query("SELECT text FROM outbox ORDER BY id").map(({ text }) => text);
  assert.match(posts[0], /390 earlier messages/);
  assert.deepEqual([posts.length, posts[1], ...posts.slice(-2)], [12, "Prompt 196", "Reply 200", "New"]);
  assert.equal(machine.query("SELECT 1 FROM events").length, 401);
});

Deno.test("a choice that cannot be recorded leaves the session private", async () => {
  await using machine = await HubMachine.start();
  const { id, reports, driver } = await machine.join();
  for (const isShared of [true, false]) {
    reports.choose(!isShared);
    machine.query(
      "CREATE TRIGGER full BEFORE UPDATE ON live_sessions BEGIN SELECT raise(FAIL, 'no room'); END",
    );
    assert.throws(() => machine.daemon.hub.share(id, isShared));
    machine.query("DROP TRIGGER full");
    assert.deepEqual([reports.isShared, driver.isShared], [false, false]);
  }
});

Deno.test("a part of a session's name never means another session, whose id starts with it", async () => {
  await using machine = await HubMachine.start();
  const sessions = [await machine.join({ id: "claude-2x9k" }), await machine.join({ id: "other" })];
  assert.equal(await machine.ok(["sessions", "share", "claude-2"]), "shop/claude-2 is shared.");
  assert.deepEqual(sessions.map(({ row }) => row().isShared), [false, true]);
});

Deno.test("a session that is unshared in the middle of catching up posts none of its past", async () => {
  await using machine = await HubMachine.start();
  const reports = machine.daemon.hub.join(
    { id: "a", instance: "a", program: "claude", dir: "shop", status: "idle", since: 0, share: true },
    { share() {}, prompt: () => Promise.resolve(undefined), stop() {}, close() {} },
  );
  await Promise.resolve();
  reports.message([{ kind: "prompt", text: "An earlier prompt" }], 1);
  reports.choose(false);
  reports.leave("ended");
  assert.deepEqual([machine.query("SELECT 1 FROM events").length, machine.query("SELECT * FROM outbox")], [
    1,
    [],
  ]);
});
