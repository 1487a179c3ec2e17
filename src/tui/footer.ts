import type { Size } from "./drawing/frame.ts";
import { dim, spread, type Style, type StyledLine, widthOf } from "./drawing/lines.ts";
import { prose, wrap } from "./drawing/paragraphs.ts";
import { WAITING } from "./folders/waiting.ts";
import type { Prompt } from "./parts.ts";
import { LIST, type Screen } from "./screen.ts";

type Hints = Prompt["hints"];

const MODE_COLORS = {
  NORMAL: "blue",
  INSERT: "green",
  SEARCH: "cyan",
  CHOOSE: "cyan",
  CONFIRM: "red",
} as const;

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
  const start: StyledLine = [{ text: ` ${mode} `, color: MODE_COLORS[mode], inverse: true, bold: true }];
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
export function footer(screen: Screen, { columns, rows }: Size): StyledLine[] {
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
