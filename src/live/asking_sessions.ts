import { liesIn } from "../base/files.ts";
import type { Journal } from "../store/journal.ts";
import { openQuestions } from "../store/questions.ts";
import type { Link } from "./link.ts";

/**
 * Those of the working sessions that wait on `hail_ask_human` or `hail human ask`. A question does not name its session.
 * It belongs to one in whose folder it was asked: to those that are seen to use hail, or else to the only one of its sender.
 */
export function sessionsAskingPerson(journal: Journal, working: readonly Link[]): Set<Link> {
  if (working.length === 0) return new Set();
  return new Set(
    openQuestions(journal).flatMap(({ request: { origin }, holder, sender, hop }) => {
      // The daemon's own questions mirror dialogs, which have made their sessions wait already.
      if (holder === journal.locks.id || !origin.cwd || origin.host !== Deno.hostname()) return [];
      const near = working.filter(({ session: { dir } }) => liesIn(dir, origin.cwd!));
      const seen = near.filter(({ isUsingHail }) => isUsingHail);
      if (seen.length > 0) return seen;
      const ofSender = near.filter(({ session }) => hop === 0 && session.program === sender);
      return ofSender.length === 1 ? ofSender : [];
    }),
  );
}
