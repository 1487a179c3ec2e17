// A recap within so many lines and columns. Each section gets a row in turn, so that none crowds another out.

import { clip } from "../base/text/characters.ts";
import {
  type Recap,
  RECAP_HEADINGS,
  RECAP_SECTIONS,
  type RecapEntry,
  type RecapSection,
} from "../calls/recap/recap.ts";
import { entryFacts, stateWorthSaying } from "../calls/recap/words.ts";
import { fitted, type Measure, measureFor } from "./listing.ts";

export interface RecapRoom {
  readonly lines: number;
  readonly columns: number;
  /** The command that lists every row. */
  readonly forAll: string;
}

const GAP = "  ";
const WIDEST_AGENT = 18;
/** With less room than this for a title, its command gets a line of its own. */
const NARROWEST_TITLE = 22;
const TITLE_BEFORE_WAIT = 16;
/** The rows that a section gets in each turn, where that is not one. */
const SHARES: Partial<Record<RecapSection, number>> = { waiting: 3, unreached: 3, failed: 2, finished: 2 };
/** The sections whose titles end in a reason or a time, which is worth more than a line saved. */
const WHOLE_TITLES: readonly RecapSection[] = ["queued", "unreached"];

function titleText(entry: RecapEntry): string {
  const { title, waits_for: wait } = entry;
  const text = wait && entry.state === "queued"
    ? `${clip(title, TITLE_BEFORE_WAIT)} · waits for ${wait}`
    : title;
  return [stateWorthSaying(entry), text].filter(Boolean).join(": ");
}

/** The lines of each entry. The columns are those of the whole section, whichever of its rows are shown. */
function rowsOf(
  section: RecapSection,
  entries: readonly RecapEntry[],
  columns: number,
  measure: Measure,
): string[][] {
  const widest = (cell: (entry: RecapEntry) => string): number =>
    entries.reduce((most, entry) => Math.max(most, measure(cell(entry))), 0);
  const agentWidth = Math.min(WIDEST_AGENT, widest(({ agent = "" }) => agent));
  const factWidths = [0, 1].map((i) => widest((entry) => entryFacts(entry)[i]!));
  const titleWidth = widest(titleText);
  const least = WHOLE_TITLES.includes(section) ? titleWidth : Math.min(titleWidth, NARROWEST_TITLE);
  const factsWidth = factWidths.reduce((sum, width) => sum + (width && GAP.length + width), 0);
  const room = columns - GAP.length - (agentWidth && agentWidth + GAP.length) - factsWidth;
  const fitsBeside = ({ next }: RecapEntry): boolean => room - GAP.length - measure(next) >= least;
  const beside = room - GAP.length - widest((entry) => fitsBeside(entry) ? entry.next : "");
  return entries.map((entry) => {
    const start = GAP + (agentWidth ? fitted(entry.agent ?? "", agentWidth, measure) + GAP : "");
    const facts = entryFacts(entry).map((fact, i) => factWidths[i] ? GAP + fact.padStart(factWidths[i]) : "")
      .join("");
    const line = (width: number): string =>
      start + fitted(titleText(entry), Math.max(1, Math.min(width, titleWidth)), measure) + facts;
    // A command is never cut, so a very long one is left for the terminal to wrap.
    return fitsBeside(entry)
      ? [line(beside) + GAP + entry.next]
      : [line(room).trimEnd(), GAP + GAP + entry.next];
  });
}

export async function recapLines(recap: Recap, { lines, columns, forAll }: RecapRoom): Promise<string[]> {
  const named = RECAP_SECTIONS.filter((name) => recap[name].length > 0);
  const candidates = (name: RecapSection): readonly RecapEntry[] => recap[name].slice(0, lines);
  const measure = await measureFor(
    named.flatMap(candidates).map(({ id, title, agent = "", next }) => ({ id, title, facts: [agent, next] })),
  );
  const sections = named.map((name) => ({
    name,
    rows: rowsOf(name, candidates(name), columns, measure),
    shown: 0,
  }));
  const heightOf = (row: readonly string[]): number =>
    row.reduce((sum, line) => sum + Math.ceil(measure(line) / columns), 0);

  let left = lines - sections.length;
  for (let before = NaN; left !== before && Number.isFinite(left);) {
    before = left;
    for (const section of sections) {
      for (const row of section.rows.slice(section.shown, section.shown + (SHARES[section.name] ?? 1))) {
        if (heightOf(row) > left) break;
        left -= heightOf(row);
        section.shown++;
      }
    }
  }
  return sections.flatMap(({ name, rows, shown }) => {
    const visible = Number.isFinite(lines) ? rows.slice(0, shown) : rows;
    const [count, hidden] = [recap[name].length, recap[name].length - visible.length];
    const more = hidden > 0 ? ` · ${hidden} more: ${forAll}` : "";
    return [`${RECAP_HEADINGS[name]} (${count})${more}`, ...visible.flat()];
  });
}
