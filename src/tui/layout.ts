// Turns the screen's state into a frame for a terminal of any size.

import { VERSION } from "../runner/self.ts";
import type { Browser } from "./browser.ts";
import type { Pane, ScreenFrame, Size, Style, StyledLine, StyledSpan } from "./drawing/lines.ts";
import { cut, dim, inside, spread, widthOf } from "./drawing/lines.ts";
import { prose, wrap } from "./drawing/paragraphs.ts";
import { shortStamp } from "./drawing/stamps.ts";
import { WAITING } from "./folders/waiting.ts";
import type { Folder, Prompt } from "./parts.ts";
import { FOLDERS, LIST, READER, type Screen } from "./screen.ts";

const SMALLEST: Size = { columns: 30, rows: 10 };
/** Below the first width, only the pane with the focus is shown. Below the second, the folders or the logo make room. */
const [NARROW, ROOMY] = [70, 110];
const ROWS_PER_ITEM = 2;

type Filling = Pick<Pane, "title" | "note" | "lines">;

/** A pane of width 0 is hidden. */
function paneWidths(columns: number, { focus, reader }: Screen): number[] {
  if (columns < NARROW) return [FOLDERS, LIST, READER].map((pane) => pane === focus ? columns : 0);
  const folders = columns >= ROOMY ? 20 : reader && focus !== FOLDERS ? 0 : 17;
  if (columns < ROOMY && !reader && focus !== READER) return [folders, columns - folders, 0];
  const list = Math.max(28, Math.min(56, Math.round(columns * 0.32)));
  return [folders, list, columns - folders - list];
}

function pointer(isChosen: boolean, hasFocus: boolean): StyledSpan {
  return { text: isChosen ? "▌" : " ", ...hasFocus ? { color: "cyan" } : { dim: true } };
}

function folderPane(browser: Browser, { columns, rows }: Size, hasFocus: boolean): Filling {
  const { groups, folders, folder: chosen, folderCursor } = browser;
  const hasGaps = folders.length + groups.length - 1 <= rows;
  const startsGroup = (folder: Folder): boolean => groups.slice(1).some(([first]) => first === folder);
  const lines = folderCursor.window(folders, rows).flatMap(([folder]) => {
    const badge = folder.badge?.();
    const isChosen = folder === chosen;
    const name = [pointer(isChosen, hasFocus), { text: folder.name, color: folder.color, bold: isChosen }];
    return [...hasGaps && startsGroup(folder) ? [[]] : [], spread(name, badge ? [badge] : [], columns)];
  });
  return { title: "Folders", lines };
}

function listPane(browser: Browser, { columns, rows }: Size, hasFocus: boolean): Filling {
  const { folder, items, itemCursor, screen } = browser;
  const remarks = folder.remarks(items.length === 0).flatMap((remark) => wrap(remark, columns))
    .slice(0, items.length === 0 ? rows : rows >> 1);
  const room = Math.floor((rows - remarks.length) / ROWS_PER_ITEM);
  const entries = itemCursor.window(items, room).flatMap(([item, index]): StyledLine[] => {
    const { mark = { text: " " }, title, detail, time } = item.row();
    const isChosen = index === itemCursor.index;
    const edge = pointer(isChosen, hasFocus);
    const color = isChosen && hasFocus ? "cyan" : undefined;
    const when = time ? [dim(shortStamp(time, screen.journal.clock.now()))] : [];
    return [
      cut([edge, mark, { text: ` ${title}`, bold: isChosen, color }], columns),
      spread([edge, { text: "  " }, ...detail], when, columns),
    ];
  });
  return { title: folder.name, lines: [...remarks, ...entries].slice(0, rows) };
}

function readerPane({ reader }: Screen, room: Size): Filling {
  if (!reader) return { title: "", lines: logo(room) };
  const { page, viewport } = reader;
  const lines = viewport.view(page.content(), room.columns, room.rows);
  if (viewport.isAtEnd) page.sawEnd?.();
  return { title: page.title, lines, note: viewport.isAtEnd ? [] : [{ text: "more ↓", color: "yellow" }] };
}

function promptPane(prompt: Prompt, { columns, rows }: Size): Pane {
  const room = inside({ columns, rows: Math.max(3, Math.floor(rows * 0.4)) });
  const lines = prompt.lines(room).slice(0, room.rows);
  return { size: { columns, rows: lines.length + 2 }, title: prompt.title, hasFocus: true, lines };
}

export function layOut(screen: Screen, size: Size): ScreenFrame {
  if (size.columns < SMALLEST.columns || size.rows < SMALLEST.rows) {
    const text = `hail needs ${SMALLEST.columns}×${SMALLEST.rows} or more.`;
    return { size, panes: [], footer: wrap({ spans: [{ text }] }, size.columns).slice(0, size.rows) };
  }
  const { browser, focus } = screen;
  const prompt = screen.prompt && promptPane(screen.prompt, size);
  const bottom = footer(screen, size);
  const rows = size.rows - bottom.length - (prompt?.size.rows ?? 0);
  const panes = paneWidths(size.columns, screen).flatMap((columns, number): Pane[] => {
    if (columns === 0) return [];
    const [room, hasFocus] = [inside({ columns, rows }), number === focus && !prompt];
    const listing = number === LIST ? listPane : folderPane;
    const filling = number === READER ? readerPane(screen, room) : listing(browser, room, hasFocus);
    const title = `[${number}] ${filling.title}`.trimEnd();
    return [{ ...filling, title, size: { columns, rows }, hasFocus }];
  });
  return { size, panes, prompt, footer: bottom };
}

const LETTERS = [
  "█             ▀  █",
  "█▀▀▀▄   ▀▀▀▄  █  █",
  "█   █  ▄▀▀▀█  █  █",
  "▀   ▀   ▀▀▀▀  ▀  ▀",
];

/** What pane 2 shows when no page is open. */
function logo({ columns, rows }: Size): StyledLine[] {
  const cyan = (text: string): StyledSpan => ({ text, color: "cyan" });
  const keys = [cyan("n"), { text: " new thread   " }, cyan("?"), { text: " keys" }];
  const lines = [...LETTERS.map((row) => [cyan(row)]), [dim(`hail ${VERSION}`)], [], keys];
  const half = (room: number): number => Math.max(0, room >> 1);
  return [
    ...Array.from({ length: half(rows - lines.length) }, () => []),
    ...lines.map((line) => cut([{ text: " ".repeat(half(columns - widthOf(line))) }, ...line], columns)),
  ].slice(0, rows);
}

type Hints = Prompt["hints"];

const COLORS = { NORMAL: "blue", INSERT: "green", SEARCH: "cyan", CHOOSE: "cyan", CONFIRM: "red" } as const;

function hintLine(hints: Hints): StyledLine {
  return hints.flatMap(([key, label]): StyledLine => [{ text: `  ${key}`, color: "cyan" }, dim(` ${label}`)]);
}

/** The hints for keys, the most useful first, since those that do not fit are left out. */
function usualHints(screen: Screen): Hints {
  const { focus, reader, browser: { item, search } } = screen;
  return [
    ...focus === LIST && item ? [["enter", "open"] as const] : [],
    ...screen.actions().filter(({ label }) => label).map(({ keys, label }) => [keys[0]!, label] as const),
    ...reader || search ? [["esc", "close"] as const] : [],
    ["n", "new"],
    ["/", "search"],
    ["a", "agents"],
    ["q", "quit"],
  ];
}

function statusBar(screen: Screen, columns: number): StyledLine {
  const { prompt, browser } = screen;
  const mode = prompt?.mode ?? "NORMAL";
  const start: StyledLine = [{ text: ` ${mode} `, color: COLORS[mode], inverse: true, bold: true }];
  const waiting = browser.folders.find(({ name }) => name === WAITING)?.badge?.();
  const end: StyledLine = [
    ...waiting ? [{ ...waiting, text: `${waiting.text} waiting${prompt ? "" : " (w)"}` }] : [],
    ...prompt ? [] : hintLine([["?", "keys"]]),
    { text: " " },
  ];
  const hints = [...prompt?.hints ?? usualHints(screen)];
  while (hints.length > 0 && widthOf([...start, ...hintLine(hints), ...end]) >= columns) hints.pop();
  return spread([...start, ...hintLine(hints)], end, columns);
}

/** The status bar, and above it what is wrong with the agents file and what the last key led to. */
function footer(screen: Screen, { columns, rows }: Size): StyledLine[] {
  const { message, config: { problem } } = screen;
  const margin = { text: " " };
  const mostRows = Math.floor(rows / 6);
  const notice = (text: string, style: Style): StyledLine[] =>
    prose(text, style, margin).flatMap((paragraph) => wrap(paragraph, columns)).slice(0, mostRows);
  return [
    ...problem ? notice(`The agents file is broken, and is not used: ${problem}`, { color: "red" }) : [],
    ...message ? notice(message.text, message) : [],
    statusBar(screen, columns),
  ];
}
