import { HAIL, type Machine } from "./machine.ts";
import { openTerminal } from "./screen.ts";
import { RECORD_ACTIVITY } from "./thread_activity.ts";
import { until } from "./waiting.ts";

interface Options {
  size?: [columns: number, rows: number];
  /** Words of sh before the command, such as variables. */
  before?: string;
  argv?: string[];
}

/** The rows of the pane whose title starts `[number]`, title first, or "" if it is hidden. */
function paneIn(screen: string, number: number) {
  const [top = "", ...rows] = screen.split("\n");
  const titles = top.match(/[╭┏][^╭┏]*/g) ?? [];
  const at = titles.findIndex((title) => title.includes(`[${number}]`));
  if (at < 0) return "";
  const body = rows.slice(0, rows.findIndex((row) => /^[╰┗]/.test(row)));
  return [titles[at], ...body.map((row) => row.split(/[│┃]/)[2 * at + 1]?.slice(1).trimEnd())].join("\n");
}

/** Starts `hail tui` in tmux, and waits for its first screen. */
export async function openTui(
  machine: Machine,
  { size = [120, 40], before, argv = [HAIL, "tui"] }: Options = {},
) {
  const terminal = await openTerminal(machine, argv, "0", before, size);
  const { tmux, press } = terminal;
  const text = () => tmux("capture-pane", "-p");
  const waitFor = (what: string, look: (screen: string) => string | false) =>
    until(what, async () => look(await text()))
      .catch(async (cause) => Promise.reject(new Error(`The screen shows:\n${await text()}`, { cause })));
  const tui = {
    ...terminal,
    text,
    /** Keys may still arrive together, so wait for the screen after Escape and before y. */
    async press(...keys: string[]) {
      for (const key of keys) await press(key);
    },
    type: (words: string) => press("-l", words),
    /** `isMarked` is false for a terminal without bracketed paste. */
    paste: (words: string, isMarked = true) =>
      tmux("set-buffer", words, ";", "paste-buffer", ...isMarked ? ["-p"] : []),
    resize: (columns: number, rows: number) => tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    /** Waits until a pane matches, and returns it. */
    pane: (number: number, pattern: RegExp) =>
      waitFor(`pane ${number} shows ${pattern}`, (screen) => {
        const pane = paneIn(screen, number);
        return pattern.test(pane) && pane;
      }),
    lacks: (pattern: RegExp) => waitFor(`${pattern} has gone`, (screen) => !pattern.test(screen) && screen),
    /** Chooses a folder, and gives its list the focus. */
    async folder(name: string) {
      await tui.press("0", "Home");
      const rows = (await tui.pane(0, /^┏.*\n▌All/)).split("\n").slice(1).filter(Boolean);
      await tui.type("j".repeat(rows.findIndex((row) => row.slice(1).startsWith(name))) + "1");
      await tui.pane(1, new RegExp(`^┏ \\[1\\] ${name}`));
    },
    /** The number that an approval asks for. */
    code: async () => /type (\d+):/.exec(await terminal.shows(/To approve, type \d+:/))![1],
  };
  await terminal.shows(/NORMAL/);
  return tui;
}

/** Writes a message past hail, with the call that it begins or ends. The journal must exist. */
export function addMessage(machine: Machine, thread: string, text: string, more = {}) {
  const { sender = "user", recipient = "fake", kind = "ask", mode = "action", ts = Date.now() / 1000 } = more;
  machine.query(
    "INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text) VALUES (?, ?, 1, ?, ?, ?, ?, ?)",
    ...[ts, thread, sender, recipient, kind, mode, text],
  );
  for (const sql of RECORD_ACTIVITY) machine.query(sql);
  const [{ id }] = machine.query("SELECT max(id) AS id FROM messages");
  if (kind === "ask") {
    machine.query("INSERT INTO calls (ask, state, outcome) VALUES (?, 'ended', 'unknown')", Number(id));
  }
  if (kind !== "reply" && kind !== "error") return;
  machine.query(
    `UPDATE calls SET outcome = ?, end_message = ? WHERE end_message IS NULL AND state = 'ended' AND ask = (
       SELECT max(id) FROM messages WHERE thread = ? AND kind = 'ask' AND recipient = ?
     )`,
    kind === "reply" ? "answered" : "failed",
    Number(id),
    thread,
    sender,
  );
}

export function addReply(machine: Machine, thread: string, text: string, more = {}) {
  addMessage(machine, thread, text, { sender: "fake", recipient: "user", kind: "reply", ...more });
}
