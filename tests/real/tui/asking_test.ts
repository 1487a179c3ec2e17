// deno-lint-ignore-file no-regex-spaces -- The patterns are pictures of the screen.

import assert from "node:assert/strict";
import { auditTrail, RECORDER } from "../../support/delegating.ts";
import { gate, Machine, messageIn } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { addMessage, openTui } from "../../support/tui.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const TMUX = needs("tmux");
const SLOW = `cat >/dev/null; echo $$ >"$HOME/agent.pid"; echo First half; ${gate()}; echo Second half`;
const asks = async (machine: Machine) =>
  (await machine.messages("ask")).map(({ recipient, mode, text }) => `${recipient} ${mode} ${text}`);

Deno.test(
  "n starts a thread with any agent, whose reply arrives while the keys still work",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({ fake: RECORDER, slow: [SLOW, { description: "Takes its time" }] });
    const tui = await openTui(machine);
    await tui.pane(1, /No threads yet/);
    await tui.press("n");
    await tui.shows(/› fake[^]*slow +Takes its time[^]*CHOOSE/);
    await tui.press("j", "Enter");
    await tui.shows(/New thread with slow[^]*INSERT/);
    await tui.type("\rquit? 日本語\r");
    await tui.pane(2, /quit\? 日本語\n\nslow  ◐ working \d+s\n  First half\n/);
    await tui.shows(/NORMAL/);
    await tui.press("1");
    await tui.pane(1, /^┏[^]*◐ working slow/);
    machine.write("go", "");
    await tui.pane(2, /slow  \d\d:\d\d\n  First half\n  Second half/);
    await tui.lacks(/working/);
    assert.deepEqual((await machine.json(["tasks"])).map(({ status }) => status), ["completed"]);
  },
);

Deno.test(
  "r and i reply to the agent asked last, keep a read-only mode, and Tab changes mode and agent",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({ fake: RECORDER, other: RECORDER });
    await machine.ok(["fake", "One", "--thread=t1"]);
    await machine.ok(["other", "Two", "--thread=t1", "--mode=plan"]);
    const tui = await openTui(machine);
    await tui.press("r");
    await tui.shows(/Reply to other · plan[^]*INSERT/);
    await tui.type("Three\r");
    await tui.pane(2, /Three\n\nother.*\n  done/);
    await tui.press("i", "Tab", "Tab");
    await tui.shows(/Reply to other · action/);
    await tui.press("BTab");
    await tui.shows(/Reply to fake · action/);
    await tui.type("Four\r");
    await tui.pane(2, /Four\n\nfake.*\n  done/);
    assert.deepEqual((await asks(machine)).slice(2), ["other plan Three", "fake action Four"]);
  },
);

Deno.test(
  "text is edited with a shell's keys, takes a paste whole, and outlasts Esc and a refusal",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER, { max_calls_per_day: 2 });
    await machine.ok(["fake", "One"]);
    const tui = await openTui(machine);
    await tui.paste("rs\nq");
    await tui.shows(/Pasted text is not taken as keys/);
    await tui.type("rall wrong");
    await tui.press(
      "C-u",
      "b",
      "👩‍💻",
      "BSpace",
      "C-a",
      "a",
      "C-e",
      "c",
      "x",
      "y",
      "Left",
      "Left",
      "DC",
      "C-k",
    );
    await tui.type(" oops");
    await tui.press("C-w", "d", "C-j", "f", "Home", "e", "Right", "g", "End");
    await tui.shows(/┃ abc d +┃\n┃ efg /);
    await tui.press("M-Enter");
    await tui.paste("pasted\n\x1b[31mlines");
    await tui.shows(/┃ efg +┃\n┃ pasted +┃\n┃ lines /);
    await tui.press("Escape");
    await tui.lacks(/pasted/);
    await tui.press("r", "Enter");
    await tui.pane(2, /lines\n\nfake.*\n  done/);
    assert.equal(messageIn(machine.read("prompt")).trim(), "abc d\nefg\npasted\nlines");

    await tui.type("rOver budget\r");
    await tui.shows(/fake has had its 2 calls/);
    await tui.press("r");
    await tui.shows(/┃ Over budget [^]*INSERT/);
  },
);

Deno.test("x cancels a running reply, and s stops and resumes its thread", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(SLOW);
  await machine.ok(["send", "fake", "Work", "--thread=t1"]);
  const tui = await openTui(machine);
  const pid = await machine.pid("agent");
  await tui.press("Enter");
  await tui.pane(2, /First half/);
  await tui.press("x");
  await tui.pane(2, /fake  cancelled.*\n  the task was cancelled/);
  await untilGone(pid);
  assert.ok((await auditTrail(machine)).includes("cancel_requested user tui"));

  const foreground = machine.start(["fake", "Again", "--thread=t1"]);
  await tui.pane(2, /working/);
  await tui.press("x");
  await tui.shows(/runs in another terminal/);
  await tui.press("s");
  await tui.pane(2, /This thread is stopped/);
  assert.equal((await foreground.done).code, 7);
  await tui.press("r");
  await tui.shows(/To resume it, press s[^]*NORMAL/);
  await tui.press("s");
  await tui.lacks(/■/);
  machine.write("go", "");
  await machine.ok(["fake", "Once more", "--thread=t1"]);
});

Deno.test(
  "x asks which of two replies to cancel, and one's own cancel or stop is no error or news",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({ fake: SLOW, other: SLOW });
    await machine.ok(["send", "fake", "Work", "--thread=t1"]);
    await machine.ok(["send", "other", "Play", "--thread=t1"]);
    const statuses = async () => (await machine.json(["tasks"])).map(({ status }) => status).join();
    const tui = await openTui(machine);
    await tui.press("x");
    await tui.shows(/Cancel the reply of[^]*› fake  Work[^]*other  Play/);
    await tui.press("j", "Enter");
    await until("only the second has ended", async () => await statuses() === "working,cancelled");
    await tui.press("x");
    await tui.pane(1, /▌  Work\n▌  cancelled/);
    assert.equal(await statuses(), "cancelled,cancelled");

    await machine.ok(["send", "fake", "Again", "--thread=t1"]);
    await tui.pane(1, /working/);
    await tui.press("s");
    await until("the call has ended", () => machine.kinds().filter((kind) => kind === "error").length === 3);
    await tui.pane(1, /▌  Work\n▌  ■ stopped/);
    await tui.press("s");
    assert.doesNotMatch(await tui.lacks(/■/), /✗/);
  },
);

Deno.test("typing narrows the agents to choose from, even to one that starts with k", TMUX, async () => {
  await using machine = new Machine();
  machine.agents({ fake: RECORDER, "big-bot": RECORDER, bot: RECORDER, kimi: RECORDER });
  const tui = await openTui(machine);
  await tui.type("nbot");
  assert.doesNotMatch(await tui.shows(/New thread with: bot[^]*› bot .*\n.*big-bot/), /kimi +command/);
  await tui.type("x\r");
  await tui.shows(/Nothing matches[^]*CHOOSE/);
  await tui.press("BSpace", "Down", "Enter");
  await tui.shows(/New thread with big-bot[^]*INSERT/);
  await tui.press("Escape");
  await tui.shows(/NORMAL/);
  await tui.type("nKi\r");
  await tui.shows(/New thread with kimi[^]*INSERT/);
  await tui.press("Escape");
  await tui.shows(/NORMAL/);
  await tui.type("nk\r");
  await tui.shows(/New thread with kimi[^]*INSERT/);
});

Deno.test(
  "a reply sent just before q still runs, without the variables that the screen set for itself",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake('cat >/dev/null; echo "[$NODE_ENV$DEV$FORCE_COLOR]"');
    await machine.ok(["log"]);
    addMessage(machine, "t1", "Earlier");
    const tui = await openTui(machine);
    await tui.type("rLast words\rq");
    await tui.shows(/exit=0/);
    await until("the reply is recorded", () => machine.kinds().includes("reply"));
    assert.equal(machine.lastText(), "[]");
  },
);

Deno.test("a task that starts later is listed as queued", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(SLOW);
  const [{ id }] = await machine.json(["send", "fake", "Later", "--at=8h"]);
  await (await openTui(machine)).pane(1, /◐ queued fake/);
  await machine.ok(["cancel", id]);
});

Deno.test("a reply whose worker is killed does not stay working", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(SLOW);
  const [{ id }] = await machine.json(["send", "fake", "Work"]);
  const tui = await openTui(machine);
  await tui.press("Enter");
  await tui.pane(2, /working.*\n  First half/);
  signal(machine.ownerOf(id), "SIGKILL");
  await tui.pane(2, /hail was killed[^]*First half/);
});

Deno.test("a reply runs in the thread's folder, and the screen says so", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  await machine.ok(["fake", "Review"], { cwd: machine.path("tools") });
  const tui = await openTui(machine);
  await tui.shows(/Review/);
  await tui.press("r");
  await tui.shows(/INSERT/);
  await tui.type("More\r");
  await tui.shows(/Sent to fake. As earlier in this thread, fake runs in /);
  await until("it has run", () => machine.lines("runs").length === 2);
  assert.equal(machine.lines("runs")[1], machine.path("tools"));
});
