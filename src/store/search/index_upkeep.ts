import { messageOf } from "../../base/errors.ts";
import type { Journal } from "../journal.ts";
import { hasIndex } from "./index_file.ts";
import { TEXT_SOURCES } from "./sources.ts";
import { withWordIndex } from "./word_index.ts";

/** The daemon hears nothing while it indexes. So it does little at a time, and leaves a huge message to a search. */
const BATCH_BYTES = 200_000;
const LARGEST_MESSAGE = 2_000_000;
const REST_MS = 5000;

/** Returns the daemon's step that keeps the index up with the journal, once a search has made one. */
export function indexUpkeep(journal: Journal, warn: (problem: string) => void): () => void {
  let restsUntil = 0;
  let lastProblem: string | undefined;
  return () => {
    if (performance.now() < restsUntil) return;
    restsUntil = performance.now() + REST_MS;
    if (!hasIndex(journal)) return;
    try {
      // Only a backlog cuts the rest short, so a session that streams is indexed every few seconds.
      const isBehind = TEXT_SOURCES.some((source) =>
        withWordIndex(journal, source, (index) => {
          const { last } = index;
          const newest = source.lastId(journal);
          if (last < newest) index.extend(BATCH_BYTES, LARGEST_MESSAGE);
          return last < index.last && index.last < newest;
        })
      );
      if (isBehind) restsUntil = 0;
    } catch (error) {
      if (lastProblem !== messageOf(error)) warn(lastProblem = messageOf(error));
    }
  };
}
