import { pause } from "../../base/async.ts";
import { usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { utcTime } from "../../base/text/times.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { seqsAfter } from "../../store/events.ts";
import { readSession } from "../../store/live_sessions.ts";
import type { SearchedText } from "../../store/search/sources.ts";
import type { ThreadSearch } from "../../store/search/thread_search.ts";
import { listSessions, shortSessionId } from "../../store/session_list.ts";
import { threadOverview } from "../../store/thread_contents.ts";
import { defineCommand, flag, JSON_FLAG, manyWords, SINCE_FLAG } from "../command.ts";
import type { CliContext } from "../context.ts";
import { listedTime, overviewJson } from "../listing.ts";
import { BOLD, DIM, styled } from "../watching/styles.ts";
import { readSince } from "./usage.ts";

const STEP_BYTES = 2_000_000;
/** A search that takes less says nothing of its progress. */
const QUIET_MS = 1000;
/** How often progress is a line of its own, where it cannot be redrawn. */
const REMARK_EVERY_MS = 10_000;
const MATCH_LENGTH = 160;

/** Steps until there are enough threads. With no agent to end, a signal may simply end the process. */
async function runSearch({ terminal }: CliContext, search: ThreadSearch, limit: number): Promise<void> {
  const progress = (): string =>
    search.indexedShare === undefined
      ? "searching"
      : `indexing the journal: ${
        Math.floor(100 * search.indexedShare)
      }%. After Ctrl-C, the next search goes on from there`;
  let remarkAt = performance.now() + QUIET_MS;
  let stopSpinning: (() => void) | undefined;
  try {
    while (!search.isDone && search.found.size < limit) {
      search.step();
      if (performance.now() < remarkAt && !stopSpinning) continue;
      if (terminal.canRedraw) stopSpinning ??= terminal.spin((frame) => [`${frame} ${progress()}`]);
      else terminal.remark(`${progress()}.`);
      remarkAt = performance.now() + REMARK_EVERY_MS;
      await pause(0, new AbortController().signal);
    }
  } finally {
    stopSpinning?.();
  }
}

/** The thread or the session in which a text was found. */
interface HitPlace {
  readonly name: string;
  readonly title: string;
  readonly who: string;
  /** The command that opens it, where its name does not tell. */
  readonly next?: string;
  readonly json: object;
}

function threadPlace({ journal, caller }: CliContext, said: SearchedText): HitPlace {
  const { id, place: thread, sender, recipient } = said;
  const overview = threadOverview(journal(), thread, caller);
  const json = { thread, ...overviewJson(overview), message: id };
  return { name: thread, title: overview.title, who: `${sender} → ${recipient || "-"}`, json };
}

/** Its command has the session's id, since the name passes to the next conversation, and starts at the hit. */
function sessionPlace(
  { journal }: CliContext,
  { id, place, sender, recipient }: SearchedText,
): HitPlace | undefined {
  const session = readSession(journal(), place);
  if (!session) return undefined;
  const { name, title, thread } = session;
  const entries = seqsAfter(journal(), place, id - 1).length;
  const handle = shortSessionId(session, listSessions(journal()));
  return {
    name: LIVE_PREFIX + name,
    title,
    who: sender || `→ ${recipient}`,
    next: shellCommand(["hail", "attach", handle, "-n", String(entries)]),
    json: { session: place, name, thread, title },
  };
}

export const searchCommand = defineCommand({
  synopsis: "search <words...>",
  brief: "Find threads and live sessions by their words",
  access: "read",
  needs: "files",
  flags: {
    agent: flag.text("name", "Only in messages to or from this agent"),
    since: SINCE_FLAG,
    limit: flag.limit("How many to show (10)"),
    json: JSON_FLAG,
  },
  words: {
    ...manyWords("words", "What one message must hold, in any order. Case and accents are ignored"),
    least: 1,
  },
  async run(cli, { agent, since: given, limit = 10, json }, ...typed) {
    const { journal, terminal } = cli;
    const text = typed.join(" ");
    if (text.trim() === "") {
      throw usageError("there is nothing to search for. Give a word, as in: hail search parser");
    }
    const since = given === undefined ? undefined : readSince(given, journal().clock.now());
    const [{ readHit, ThreadSearch }, { bestPassage, splitAtWords }] = await Promise.all([
      import("../../store/search/thread_search.ts"),
      import("../../base/text/search_words.ts"),
    ]);
    const search = new ThreadSearch(journal(), { text, agent, since, stepBytes: STEP_BYTES });
    await runSearch(cli, search, limit);

    const hits = [...search.found.values()].slice(0, limit).flatMap((hit) => {
      const said = readHit(journal(), hit);
      const place = said && (hit.isInSession ? sessionPlace : threadPlace)(cli, said);
      return place ? [{ said, place }] : [];
    });
    if (hits.length === 0 && !json) {
      const scope = `${agent === undefined ? "" : ` to or from "${agent}"`}${
        given === undefined ? "" : " in that time"
      }`;
      return terminal.remark(
        `no message${scope} holds "${excerpt(text, 100)}". For a part of a word: hail log --grep TEXT`,
      );
    }
    const width = terminal.isOutputTerminal && !json ? Math.max(40, terminal.columns - 1) : Infinity;
    const style = (part: string, code: number): string =>
      styled(part, terminal.isOutputTerminal && terminal.hasStyles ? [code] : []);
    for (const { said: { ts, sender, recipient, kind, text }, place } of hits) {
      const match = bestPassage(text, search.words, Math.min(MATCH_LENGTH, width - 2));
      if (json) {
        const parties = { sender: sender || undefined, recipient: recipient || undefined };
        terminal.printJson({ ...place.json, date: utcTime(ts), ...parties, kind, match, next: place.next });
        continue;
      }
      const facts = `${listedTime(ts)}  ${place.who}`;
      const title = excerpt(
        place.title,
        Math.max(20, Math.min(60, width - place.name.length - facts.length - 4)),
      );
      const marked = splitAtWords(match, search.words).map((piece, i) => i % 2 ? style(piece, BOLD) : piece);
      terminal.write(
        `${plainText(`${place.name}  ${title}`)}  ${style(plainText(facts), DIM)}\n  ${marked.join("")}\n`,
      );
      if (place.next) terminal.write(`  ${style(plainText(place.next), DIM)}\n`);
    }
  },
});
