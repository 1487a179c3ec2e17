// deno-lint-ignore-file no-regex-spaces -- The patterns are pictures of the screen.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import stringWidth from "string-width";
import { cut } from "../../../src/tui/drawing/lines.ts";
import { wrap } from "../../../src/tui/drawing/paragraphs.ts";
import { insertApproval } from "../../support/journal_rows.ts";
import { HAIL, Machine, ROOT } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { openScreen } from "../../support/screen.ts";
import { addMessage, addReply, openTui } from "../../support/tui.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const TMUX = needs("tmux");
const QUIET = "cat >/dev/null; echo Done";

/** Runs hail so that its process id, and the terminal's settings before and after it, are written down. */
function watched(machine: Machine, hail = HAIL) {
  const inner = machine.script("inner", `echo $$ >"$HOME/tui.pid"; exec "${hail}" tui`);
  const body =
    `echo Before; stty -g >"$HOME/before"; "${inner}"; code=$?; stty -g >"$HOME/after"; exit $code`;
  return { argv: [machine.script("outer", body)] };
}

/** Everything that hail writes to its terminal from now on. */
async function record(machine: Machine, tui) {
  await tui.tmux("pipe-pane", `cat >"${machine.path("raw")}"`);
  return (last: string) =>
    until(
      `${last} is written`,
      () => machine.has("raw") && machine.read("raw").includes(last) && machine.read("raw"),
    );
}

const ENDINGS = {
  "q": [(_, tui) => tui.press("q"), /exit=0/],
  "Ctrl-C, while typing": [(_, tui) => tui.press("/", "x", "C-c"), /exit=130/],
  "TERM": [async (machine) => signal(await machine.pid("tui"), "SIGTERM"), /SIGTERM\.\nexit=130/],
  "HUP": [async (machine) => signal(await machine.pid("tui"), "SIGHUP"), /SIGHUP\.\nexit=130/],
  "a journal that fails": [
    (machine) => machine.query("DROP TABLE thread_activity"),
    /cannot use the journal[^]*exit=1/,
  ],
  "a crash": [
    (machine) => insertApproval(machine, "a-1", "awaiting", "null"),
    /hail: .*null[^]*exit=1/,
  ],
} as const;

for (const [name, [end, words]] of Object.entries(ENDINGS)) {
  Deno.test(`the terminal is as it was after ${name}`, TMUX, async () => {
    await using machine = new Machine();
    const tui = await openTui(machine, watched(machine));
    const modes = () => tui.tmux("display", "-p", "#{alternate_on} #{cursor_flag}");
    assert.equal(await modes(), "1 0\n");
    const written = await record(machine, tui);
    await end(machine, tui);
    const screen = await tui.shows(words);
    assert.match(screen, /^Before\n/);
    assert.doesNotMatch(screen, /Folders/);
    assert.equal(await modes(), "0 1\n");
    assert.equal(machine.read("after"), machine.read("before"));
    assert.ok((await written("exit=")).includes("\x1b[?2004l"), "pastes are no longer marked");
  });
}

Deno.test("hail ends when its terminal is closed", TMUX, async () => {
  await using machine = new Machine();
  const tui = await openTui(machine, watched(machine));
  const pid = await machine.pid("tui");
  await tui.close();
  await untilGone(pid);
});

Deno.test(
  "without a terminal it says so and exits 2, and an agent is refused under cli_access = read",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(QUIET);
    await machine.fails(2, ["tui"], /needs a terminal/);
    for (const before of ["exec 3<&0; </dev/null", ">/dev/null"]) {
      await (await openScreen(machine, ["tui"], before)).shows(/needs a terminal[^]*exit=2/);
    }
    await (await openScreen(machine, ["tui"], "TERM=dumb")).shows(/TERM is "dumb"[^]*exit=2/);
    const running = await openTui(machine, { before: "HAIL_SELF=fake" });
    machine.fake(QUIET, {}, { policy: { cli_access: "read" } });
    await running.shows(/may not use hail tui[^]*exit=7/);
    await (await openScreen(machine, ["tui"], "HAIL_SELF=fake")).shows(/may not use hail tui[^]*exit=7/);
    await (await openTui(machine)).pane(0, /fake/);
  },
);

Deno.test(
  "the panes fill each size exactly, with wide characters, and make room as it shrinks",
  TMUX,
  async () => {
    await using machine = new Machine();
    await machine.ok(["log"]);
    addMessage(machine, "t1", `${"日本語のテキスト".repeat(12)} e\u0301 🎉\tend`);
    const tui = await openTui(machine, { size: [80, 24] });
    const fills = async (columns: number, rows: number, panes: string) => {
      await tui.resize(columns, rows);
      await until(`${panes} fill ${columns}×${rows}`, async () => {
        const lines = (await tui.text()).split("\n").slice(0, rows);
        return lines[0].match(/\[\d\]/g)?.join("") === panes && /NORMAL/.test(lines.at(-1)!) &&
          lines.slice(0, -1).every((line) => stringWidth(line) === columns && /[╮┓│┃╯┛]$/.test(line));
      }).catch(async (cause) => Promise.reject(new Error(await tui.text(), { cause })));
    };
    await fills(80, 24, "[0][1]");
    await tui.press("2");
    await fills(80, 24, "[0][1][2]");
    await tui.press("1");
    await tui.press("Enter");
    await fills(80, 24, "[1][2]");
    const text = (await tui.pane(2, /🎉 +end/)).replace(/\s/g, "");
    assert.ok(text.includes("日本語のテキスト".repeat(12)), text);
    await fills(161, 50, "[0][1][2]");
    await fills(161, 12, "[0][1][2]");
    await fills(45, 15, "[2]");
    await tui.resize(20, 5);
    await tui.shows(/hail needs 30×10/);
    await fills(81, 24, "[1][2]");
  },
);

Deno.test("wrapping loses no character and overflows no row, and a cut line fits", async () => {
  const pieces = fc.constantFrom("a", "word", " ", "  ", "語", "🎉", "👩‍💻", "e\u0301", "🇩🇪", "ｱ");
  const joined = (line) => line.map(({ text }) => text).join("");
  await fc.assert(
    fc.property(
      fc.string({ unit: pieces, maxLength: 60 }),
      fc.integer({ min: 2, max: 30 }),
      (text, columns) => {
        const rows = wrap({ spans: [{ text }] }, columns).map(joined);
        assert.equal(rows.join(""), text);
        for (const row of [...rows, joined(cut([{ text }], columns))]) assert.ok(stringWidth(row) <= columns);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test(
  "no escape in an agent's text reaches the terminal, and none of it passes for a heading",
  TMUX,
  async () => {
    await using machine = new Machine();
    await machine.ok(["log"]);
    const tui = await openTui(machine);
    const written = await record(machine, tui);
    const hostile =
      "\x1b]0;title\x07\x1b]52;c;eA==\x07\x1b]8;;http://a.invalid\x1b\\\x1b[41m\x9b5m\x1b[2J\x1bc\u202e\x0e";
    addReply(machine, `t${hostile}`, `Start${hostile}\ryou → fake  action\n[red]The end[/]`, {
      sender: `a${hostile}`,
    });
    await tui.pane(1, /Start/);
    await tui.press("Enter");
    await tui.pane(2, /\n  Start\n  you → fake  action\n  \[red\]The end\[\/\]/);
    const raw = await written("The end[/]");
    for (const part of ["\x1b]", "\x07", "\x1b[41m", "\x9b", "\x1b[2J", "\x1bc", "\u202e", "\x0e"]) {
      assert.ok(!raw.includes(part), JSON.stringify(part));
    }
  },
);

Deno.test("a reply of 8 MB opens and scrolls, on one line or on many", TMUX, async () => {
  await using machine = new Machine();
  await machine.ok(["log"]);
  addReply(machine, "t1", `First ${"語x".repeat(2_000_000)} middle`);
  addReply(machine, "t1", `${"a line\n".repeat(1_000_000)}Last`);
  const tui = await openTui(machine);
  await tui.press("Enter");
  await tui.pane(2, /First 語x/);
  await tui.press("G");
  await tui.pane(2, /a line\n  Last/);
});

Deno.test(
  "with NO_COLOR nothing is coloured, and focus, cursor and marks still show, even under CI",
  TMUX,
  async () => {
    await using machine = new Machine();
    machine.fake(QUIET);
    await machine.ok(["fake", "Hello"]);
    const tui = await openTui(machine, { before: "NO_COLOR=1 CI=true DEV=true" });
    await tui.pane(1, /^┏.*\n▌● Hello/);
    await tui.press("r");
    await tui.shows(/Done[^]*INSERT/);
    const styled = await tui.tmux("capture-pane", "-p", "-e");
    assert.doesNotMatch(styled, /[[;](?:[34][0-8]|9[0-7])[;m]/);
    assert.match(styled, /[[;]7m/);
  },
);

Deno.test("while another program holds the journal, the screen says so and goes on", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(QUIET);
  await machine.ok(["fake", "Hello"]);
  const tui = await openTui(machine);
  {
    using database = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 15_000 });
    database.exec("BEGIN IMMEDIATE");
    await tui.press("Enter");
    await tui.shows(/Done[^]*Another\s+program\s+is\s+holding/);
  }
  await tui.pane(1, /▌  Hello/);
});

Deno.test("it runs from source, and sends from there", TMUX, async () => {
  await using machine = new Machine();
  machine.fake(QUIET);
  if (Deno.env.has("DENO_DIR")) machine.env.DENO_DIR = Deno.env.get("DENO_DIR")!;
  Deno.symlinkSync(Deno.execPath(), machine.path("tools/deno"));
  const tui = await openTui(machine, watched(machine, `${ROOT}/scripts/hail`));
  await tui.type("n\rHello\r");
  await tui.pane(2, /Hello[^]*Done/);
  await tui.press("q");
  await tui.shows(/exit=0/);
  assert.equal(machine.read("after"), machine.read("before"));
});
