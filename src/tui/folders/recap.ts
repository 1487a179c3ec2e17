import { isAboutWork, readRecap } from "../../calls/recap/read_recap.ts";
import {
  type Recap,
  RECAP_HEADINGS,
  type RecapEntry,
  type RecapSection,
  usualRecapStart,
} from "../../calls/recap/recap.ts";
import { entryFacts, NOTHING_TO_RECAP, recapSummary, stateWorthSaying } from "../../calls/recap/words.ts";
import { dispatch } from "../../calls/tasks/dispatch.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { callerOf } from "../../core/origin.ts";
import { listSessions, sessionHandle } from "../../store/session_list.ts";
import { dim, type StyledSpan } from "../drawing/lines.ts";
import { remark } from "../drawing/paragraphs.ts";
import { workPage } from "../pages/work.ts";
import type { Folder, Item, ItemRow, ScreenContext } from "../parts.ts";
import { sessionItem } from "./sessions.ts";
import { waitingFolder } from "./waiting.ts";

/** The journal's version does not show this process's own writes. */
const FRESH_MS = 1000;

const MARKS = {
  waiting: { text: "!", color: "yellow" },
  failed: { text: "✗", color: "red" },
  finished: { text: "✓", color: "green" },
  running: { text: "◐", color: "yellow" },
  queued: { text: "·", dim: true },
} as const satisfies Partial<Record<RecapSection, StyledSpan>>;

type WorkSection = keyof typeof MARKS;

const SECTIONS = Object.keys(MARKS) as WorkSection[];

function workItem(screen: ScreenContext, section: WorkSection, entry: RecapEntry): Item {
  const key = `${section} ${entry.id}`;
  const mark = MARKS[section];
  const row = (): ItemRow => ({
    mark,
    title: entry.title,
    detail: [
      { ...mark, text: `${stateWorthSaying(entry) || entry.state} ` },
      dim([entry.agent, ...entryFacts(entry)].filter(Boolean).join(" · ")),
    ],
    time: Date.parse(entry.time!) / 1000,
  });
  return { key, row, page: () => workPage(screen, key, entry.id) };
}

/** What `hail recap` shows. The reports come from `inbox`, so that the feeds are read once for both. */
export function recapFolder(screen: ScreenContext, inbox: Folder): Folder {
  const { journal } = screen;
  let last: { recap: Recap; since: number; at: number } | undefined;
  function current(): { recap: Recap; since: number } {
    if (last && performance.now() - last.at < FRESH_MS) return last;
    const since = usualRecapStart(journal.clock.now());
    const recap = readRecap(journal, since, callerOf(screen.services()));
    last = { recap, since, at: performance.now() };
    return last;
  }
  /** A report stays until the folder is chosen again, so that reading it moves nothing under the cursor. */
  const listed = new Set<string>();
  function isListed({ key, row }: Item): boolean {
    if (row().mark) listed.add(key);
    return listed.has(key);
  }
  return {
    name: "Recap",
    items() {
      const { recap, since } = current();
      const sessions = new Map(
        listSessions(journal, since).map((at, _, all) => [LIVE_PREFIX + sessionHandle(at, all), at]),
      );
      const itemsOf = (section: WorkSection, entry: RecapEntry): Item[] => {
        if (isAboutWork(entry)) return [workItem(screen, section, entry)];
        const session = sessions.get(entry.id);
        return session ? [sessionItem(screen, session)] : [];
      };
      return [
        ...waitingFolder(screen).items(Infinity),
        ...SECTIONS.flatMap((section) => recap[section].flatMap((entry) => itemsOf(section, entry))),
        ...inbox.items(Infinity).filter(isListed),
      ];
    },
    remarks(isEmpty) {
      const { recap, since } = current();
      const counts = SECTIONS.filter((name) => recap[name].length > 0)
        .map((name) => `${RECAP_HEADINGS[name]} ${recap[name].length}`);
      return [recapSummary(recap, since), isEmpty ? NOTHING_TO_RECAP : counts.join(" · ")].filter(Boolean)
        .flatMap(remark);
    },
    load() {
      last = undefined;
      listed.clear();
      screen.attempt(() => dispatch(screen.services()));
    },
  };
}
