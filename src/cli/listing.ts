// How threads and tasks are listed.

import { dollars } from "../base/text/amounts.ts";
import { clipStart } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { duration, localTime } from "../base/text/times.ts";
import type { Overview } from "../store/thread_contents.ts";
import type { CliContext } from "./context.ts";

export interface Row {
  readonly id: string;
  readonly title: string;
  /** The row's other cells. A column that is empty in every row is left out. */
  readonly facts: readonly string[];
}

export type Measure = (text: string) => number;

const GAP = "  ";
const WIDEST_TITLE = 60;
/** With less room than this beside the facts, titles get lines of their own. */
const NARROWEST_TITLE = 28;
const WIDEST_FOLDER = 20;

export function overviewJson({ title, host, folder, seconds, cost }: Overview): object {
  return { title, host, folder, seconds, cost_usd: cost };
}

/** The end of a folder's path, after its host if it has one. */
export function folderCell(
  folder: string,
  host: string | undefined,
  { environment: { variables: { HOME } } }: CliContext,
  widest = WIDEST_FOLDER,
): string {
  const isInHome = !host && HOME && `${folder}/`.startsWith(`${HOME}/`);
  const path = plainText(isInHome ? `~${folder.slice(HOME.length)}` : folder).replace(/\s/g, " ");
  return [host, clipStart(path, Math.max(8, widest - 1 - (host?.length ?? 0)))].filter(Boolean).join(":");
}

/** The folder, the duration and the cost. Each is empty where it is not known. */
export function overviewCells(
  { host, folder = "", seconds, cost }: Overview,
  cli: CliContext,
  widestFolder?: number,
): string[] {
  return [
    folderCell(folder, host, cli, widestFolder),
    seconds === undefined ? "" : duration(seconds),
    cost === undefined ? "" : dollars(cost),
  ];
}

/** A time as a listing shows it: `11-02 15:05`. */
export function listedTime(seconds: number): string {
  return localTime(seconds).slice(0, -3);
}

/** The tables of wide characters are slow to load, and most listings have no use for them. */
export async function measureFor(rows: readonly Row[]): Promise<Measure> {
  const isNarrow = rows.every(({ title, facts }) => /^[ -~…]*$/.test(title + facts.join("")));
  return isNarrow ? (text) => text.length : (await import("string-width")).default;
}

/** `text` in exactly `width` cells. */
export function fitted(text: string, width: number, measure: Measure): string {
  const characters = Array.from(text);
  let shown = text;
  while (measure(shown) > width && characters.pop()) shown = `${characters.join("")}…`;
  return shown + " ".repeat(Math.max(0, width - measure(shown)));
}

/** Prints a line for each row, or two on a terminal that is too narrow for one. */
export async function printListing({ terminal }: CliContext, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  const measure = await measureFor(rows);
  const widest = (cell: (row: Row) => string): number =>
    rows.reduce((most, row) => Math.max(most, measure(cell(row))), 0);
  const widths = rows[0]!.facts.map((_, i) => widest(({ facts }) => facts[i]!));
  const factsOf = ({ facts }: Row): string =>
    facts.flatMap((fact, i) => widths[i] ? fitted(fact, widths[i], measure) : []).join(GAP).trimEnd();

  const idWidth = widest(({ id }) => id);
  const screen = terminal.isOutputTerminal ? terminal.columns : Infinity;
  const wanted = Math.min(WIDEST_TITLE, widest(({ title }) => title));
  const factsWidth = widest(factsOf);
  const room = screen - idWidth - factsWidth - 2 * GAP.length;
  for (const row of rows) {
    const start = (width: number): string => row.id.padEnd(idWidth) + GAP + fitted(row.title, width, measure);
    if (room >= Math.min(wanted, NARROWEST_TITLE)) {
      terminal.print(start(Math.min(wanted, room)) + GAP + factsOf(row));
    } else {
      // Padding is given up before a line is left to wrap.
      const facts = GAP.length + factsWidth <= screen ? factsOf(row) : row.facts.filter(Boolean).join(GAP);
      terminal.print(`${start(screen - idWidth - GAP.length).trimEnd()}\n${GAP}${facts}`);
    }
  }
}

/** Lines up rows of cells. The columns numbered in `rightAligned` end together, as figures should. */
export function columns(rows: readonly string[][], rightAligned: readonly number[] = []): string {
  const widths = rows[0]!.map((_, i) => Math.max(...rows.map((cells) => cells[i]?.length ?? 0)));
  const align = (cell: string, i: number): string =>
    rightAligned.includes(i) ? cell.padStart(widths[i]!) : cell.padEnd(widths[i]!);
  return rows.map((cells) => cells.map(align).join("  ").trimEnd()).join("\n");
}
