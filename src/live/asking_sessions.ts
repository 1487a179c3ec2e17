import { liesIn } from "../base/files.ts";
import type { Journal } from "../store/journal.ts";
import { openQuestions, type Question } from "../store/questions.ts";
import type { Link } from "./link.ts";

/**
 * The ids of the questions on which each working session waits, through `hail_ask_human` or `hail human ask`. A question
 * does not name its session. It belongs to one in whose folder it was asked: to those that are seen to use hail, or else
 * to the only one of its sender.
 */
export function sessionsAskingPerson(journal: Journal, working: readonly Link[]): Map<Link, string[]> {
  const asking = new Map<Link, string[]>();
  for (const question of working.length === 0 ? [] : openQuestions(journal)) {
    // The daemon's own questions mirror dialogs, which have made their sessions wait already.
    if (question.holder === journal.locks.id) continue;
    for (const link of askersOf(question, working)) {
      asking.set(link, [...asking.get(link) ?? [], question.id]);
    }
  }
  return asking;
}

function askersOf({ request: { origin }, sender, hop }: Question, working: readonly Link[]): Link[] {
  if (!origin.cwd || origin.host !== Deno.hostname()) return [];
  const near = working.filter(({ session: { dir } }) => liesIn(dir, origin.cwd!));
  const seen = near.filter(({ isUsingHail }) => isUsingHail);
  const isSenders = ({ session }: Link): boolean => hop === 0 && session.program === sender;
  if (seen.length > 0) return seen.some(isSenders) ? seen.filter(isSenders) : seen;
  const ofSender = near.filter(isSenders);
  return ofSender.length === 1 ? ofSender : [];
}
