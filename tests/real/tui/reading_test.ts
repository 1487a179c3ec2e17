// deno-lint-ignore-file no-regex-spaces -- The patterns are pictures of the screen.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { fixture, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { addMessage, addReply, openTui } from "../../support/tui.ts";

const TMUX = needs("tmux");
const QUIET = "cat >/dev/null; echo Done";
const titlesIn = (pane: string) =>
  pane.split("\n").filter((row, i) => i % 2 && row).map((row) => row.slice(3));

async function emptyJournal(machine: Machine) {
  machine.agents({ fake: QUIET, other: QUIET });
  await machine.ok(["log"]);
}

Deno.test(
  "three numbered panes show folders, threads and the open thread, or else the logo",
  TMUX,
  async () => {
    await using machine = new Machine();
    await emptyJournal(machine);
    addMessage(machine, "old", "Last week", { ts: Date.now() / 1000 - 7 * 86400 });
    addMessage(machine, "halted", "Go wild", { recipient: "other" });
    await machine.ok(["stop", "halted"]);
    addMessage(machine, "both", "Ask around");
    addMessage(machine, "both", "What do you think?", { sender: "fake", recipient: "other", mode: "advice" });
    addReply(machine, "both", "**Ship** it", { sender: "other", recipient: "fake" });

    const tui = await openTui(machine);
    await tui.pane(0, /\[0\] Folders.*\n▌All\n Unread +1\n fake\n other\n Stopped\n Today\n/);
    await tui.pane(
      1,
      /^┏.*\n▌● Ask around\n▌  fake, other +\d\d:\d\d\n.*Go wild\n.*stopped other.*\n.*Last week\n.* \d\d-\d\d\n/,
    );
    await tui.pane(2, /█[^]*hail \d+\.\d+/);

    for (
      const [key, pane] of [["h", 0], ["l", 1], ["l", 2], ["0", 0], ["2", 2], ["Left", 1], ["Right", 2], [
        "1",
        1,
      ]] as const
    ) {
      await tui.press(key);
      await tui.pane(pane, /^┏/);
    }
    await tui.press("Enter");
    await tui.pane(
      2,
      /^┏ \[2\] both[^]*you → fake  action.*\n  Ask around\n\n● new\nfake → other  advice[^]*other → fake.*\n  \*\*Ship\*\* it/,
    );
    await tui.press("Escape");
    await tui.pane(2, /^╭[^]*█/);

    const folders = {
      fake: ["Ask around", "Last week"],
      other: ["Ask around", "Go wild"],
      Stopped: ["Go wild"],
      Today: ["Ask around", "Go wild"],
    };
    await tui.press("0", "j");
    await tui.pane(1, /Nothing is unread/);
    for (const [name, titles] of Object.entries(folders)) {
      await tui.press("j");
      assert.deepEqual(titlesIn(await tui.pane(1, new RegExp(`\\[1\\] ${name}`))), titles);
    }
    await tui.press("k", "Enter");
    await tui.pane(1, /^┏ \[1\] Stopped/);
  },
);

Deno.test(
  "a list and a thread scroll by row, half page, page and end, past what was first read",
  TMUX,
  async () => {
    await using machine = new Machine();
    await emptyJournal(machine);
    machine.query(`WITH RECURSIVE n(i) AS (SELECT 150 UNION ALL SELECT i - 1 FROM n WHERE i > 1)
    INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
    SELECT unixepoch(), 't' || i, 1, 'user', 'fake', 'ask', 'action', 'Topic ' || i FROM n`);
    addReply(machine, "t1", Array.from({ length: 200 }, (_, i) => `line ${i + 1}`).join("\n"));
    const tui = await openTui(machine, { size: [120, 23] });

    const moves = { j: 2, Down: 3, k: 2, Up: 1, "C-d": 6, "C-u": 1, Space: 10, NPage: 19, b: 10, PPage: 1 };
    for (const [key, topic] of [...Object.entries(moves), ["G", 100], ["End", 150], ["Home", 1]]) {
      await tui.press(key);
      await tui.pane(1, new RegExp(`▌. Topic ${topic}\n`));
    }
    await tui.press("j");
    await tui.pane(1, /▌. Topic 2\n/);
    addMessage(machine, "late", "Newcomer");
    await tui.press("k");
    await tui.pane(1, /▌. Topic 1\n/);
    await tui.press("Enter");
    await tui.pane(2, /more ↓.*\n● new\n/);
    for (
      const [key, top] of [["Space", 18], ["j", 19], ["C-d", 29], ["k", 28], ["C-u", 18], ["G", 182], [
        "b",
        163,
      ]]
    ) {
      await tui.press(key);
      await tui.pane(2, new RegExp(`^.*\n  line ${top}\n`));
    }
    addReply(machine, "t1", "Afterthought");
    await tui.pane(1, /^.*\n▌. Topic 1\n/);
    await tui.pane(2, /^.*\n  line 163\n/);
    await tui.press("G");
    await tui.pane(2, /Afterthought/);
    addReply(machine, "t1", "And another");
    await tui.pane(2, /And another/);
    await tui.press("Home");
    await tui.pane(2, /^.*\nyou → fake/);
  },
);

Deno.test(
  "only an agent's message makes a thread unread, and the mark outlasts the screen",
  TMUX,
  async () => {
    await using machine = new Machine();
    await emptyJournal(machine);
    for (const name of ["Third", "Second", "First"]) await machine.ok(["fake", name, "--thread", name]);
    const first = await openTui(machine);
    await first.pane(1, /● First[^]*● Second[^]*● Third/);
    assert.ok((await first.tmux("capture-pane", "-p", "-e")).includes("\x1b[32m●"));
    await first.press("Enter");
    await first.pane(0, /Unread +2/);
    await first.press("q");
    await first.shows(/exit=0/);

    await machine.ok(["note", "First", "My own words"]);
    const agents = await openTui(machine, { before: "HAIL_SELF=fake" });
    await agents.press("j", "Enter", "m");
    await agents.shows(/Only the person can mark/);
    await agents.close();

    const second = await openTui(machine);
    await second.pane(1, /▌  First[^]*● Second[^]*● Third/);
    await second.press("m");
    await second.lacks(/●/);
    await machine.ok(["fake", "More", "--thread", "Third"]);
    await second.pane(1, /^.*\n ● Third\n.*\n▌  First/);
    await second.folder("Unread");
    assert.deepEqual(titlesIn(await second.pane(1, /Third/)), ["Third"]);
  },
);

Deno.test(
  "a thread that is read stays in Unread until the folder is left, so j skips none",
  TMUX,
  async () => {
    await using machine = new Machine();
    await emptyJournal(machine);
    for (const name of ["Fourth", "Third", "Second", "First"]) addReply(machine, name, name);
    const tui = await openTui(machine);
    await tui.folder("Unread");
    await tui.press("Enter");
    await tui.pane(0, /Unread +3/);
    await tui.press("1", "j");
    await tui.pane(1, /\n   First\n.*\n▌● Second/);
    await tui.press("Enter");
    await tui.pane(0, /Unread +2/);
    await tui.press("Escape");
    await tui.pane(2, /█/);
    await tui.press("j");
    await tui.pane(1, /▌● Third/);
    await tui.folder("Unread");
    assert.deepEqual(titlesIn(await tui.pane(1, /Third/)), ["Third", "Fourth"]);
    await tui.press("m");
    await tui.pane(1, /Nothing is unread/);
  },
);

Deno.test("m marks nothing from the help or the agents", TMUX, async () => {
  await using machine = new Machine();
  await emptyJournal(machine);
  addReply(machine, "t1", "News");
  const tui = await openTui(machine);
  await tui.press("?", "m", "a", "m", "?");
  await tui.pane(2, /Keys/);
  await tui.press("/");
  assert.match(await tui.shows(/SEARCH/), /● News/);
});

Deno.test(
  "threads from before the marks are listed as read, and pruned ones leave the list",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({ codex: QUIET });
    Deno.mkdirSync(machine.path(".hail"));
    {
      using database = new DatabaseSync(machine.path(".hail/hail.db"));
      database.exec(
        `${
          fixture("hail_agent_journal.sql")
        }; UPDATE messages SET ts = unixepoch() - 9 * 86400; DELETE FROM tasks`,
      );
    }
    const tui = await openTui(machine);
    await tui.folder("codex");
    assert.doesNotMatch(await tui.pane(1, /  job\n/), /●/);
    await machine.ok(["prune", "--days", "1"]);
    await tui.pane(1, /No thread with codex yet/);
  },
);

Deno.test("/ finds threads by their text or id, far back, and opens each at its match", TMUX, async () => {
  await using machine = new Machine();
  await emptyJournal(machine);
  addMessage(machine, "t-deep", "Long ago");
  addReply(machine, "t-deep", "It is 100% a NEEDLE");
  machine.query(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
    INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
    SELECT unixepoch(), iif(i % 2, 't-deep', 't-hay'), 1, 'fake', 'user', 'reply', 'action', '100 straws' FROM n`);
  addMessage(machine, "t-new", "A needle again");
  const tui = await openTui(machine);
  const search = async (text: string, remark = "Threads that hold") => {
    await tui.press("/");
    await tui.shows(/SEARCH/);
    await tui.type(`${text}\r`);
    return titlesIn((await tui.pane(1, new RegExp(`${remark} "${text}"`))).replace(/\n.*/, ""));
  };
  assert.deepEqual(await search("needle"), ["A needle again", "Long ago"]);
  await tui.press("j", "Enter");
  await tui.pane(2, /It is 100% a NEEDLE/);
  assert.ok((await tui.tmux("capture-pane", "-p", "-e")).includes("\x1b[7m\x1b[33mNEEDLE"));
  assert.deepEqual(await search("100%"), ["Long ago"]);
  assert.deepEqual(await search("t-hay"), ["100 straws"]);
  assert.deepEqual(await search("thread", "No thread holds"), []);
  await tui.press("Escape");
  await tui.pane(1, /\[1\] All/);
  await tui.lacks(/Search/);
});

Deno.test(
  "a shows each agent's read-only mode and its calls against the cap, and ? shows the keys",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.agents({
      fake: [QUIET, { max_calls_per_day: 4, description: "Helps" }],
      safe: [QUIET, { preset: "claude" }],
    });
    await machine.ok(["fake", "Now"]);
    addMessage(machine, "old", "Long ago", { ts: Date.now() / 1000 - 90_000 });
    const tui = await openTui(machine);
    await tui.press("a");
    await tui.pane(2, /fake  command · local\n  Helps\n  advice: only an instruction\n.* 24 h: 1 of 4 /);
    await tui.pane(2, /safe  claude[^]*advice: enforced\n  calls in 24 h: 0\n/);
    await tui.press("?");
    await tui.pane(2, /Keys[^]*change pane[^]*steer the working agent[^]*stop or resume/);
    await tui.press("G");
    await tui.pane(2, /these keys[^]*quit/);
    await tui.press("?");
    await tui.pane(2, /hail \d/);
  },
);

Deno.test(
  "a changed agents file is read again, and a broken one is shown while the last good one stays",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.configure("agents = [");
    const tui = await openTui(machine);
    await tui.shows(/agents file is broken[^]*agents\.toml/);
    machine.fake(QUIET);
    await tui.pane(0, /fake/);
    await tui.lacks(/broken/);
    await machine.ok(["add", "second", "--preset", "claude"]);
    await tui.pane(0, /fake\n second\n/);

    const good = machine.read(machine.configPath);
    machine.configure(`${good}\ntimeout = "soon"\n`);
    await tui.shows(/broken[^]*timeout/);
    await tui.pane(0, /fake\n second\n/);
    await tui.type("n\rHello\r");
    await tui.shows(/Nothing is sent while/);
    assert.deepEqual(machine.kinds(), []);
    machine.configure(good);
    await tui.lacks(/broken/);
    await tui.type("n\r\r");
    await tui.pane(2, /Hello[^]*Done/);
  },
);
