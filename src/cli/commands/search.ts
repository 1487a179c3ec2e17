import { pause } from "../../base/async.ts";
import { usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { utcTime } from "../../base/text/times.ts";
import type { ThreadSearch } from "../../store/search/thread_search.ts";
import { readMessage, threadOverview } from "../../store/thread_contents.ts";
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

export const searchCommand = defineCommand({
  synopsis: "search <words...>",
  brief: "Find threads by their words, best first",
  access: "read",
  needs: "files",
  flags: {
    agent: flag.text("name", "Only in messages to or from this agent"),
    since: SINCE_FLAG,
    limit: flag.limit("How many threads to show (10)"),
    json: JSON_FLAG,
  },
  words: {
    ...manyWords("words", "What one message must hold, in any order. Case and accents are ignored"),
    least: 1,
  },
  async run(cli, { agent, since: given, limit = 10, json }, ...typed) {
    const { journal, terminal, caller } = cli;
    const text = typed.join(" ");
    if (text.trim() === "") {
      throw usageError("there is nothing to search for. Give a word, as in: hail search parser");
    }
    const since = given === undefined ? undefined : readSince(given, journal().clock.now());
    const [{ ThreadSearch }, { bestPassage, splitAtWords }] = await Promise.all([
      import("../../store/search/thread_search.ts"),
      import("../../base/text/search_words.ts"),
    ]);
    const search = new ThreadSearch(journal(), { text, agent, since, stepBytes: STEP_BYTES });
    await runSearch(cli, search, limit);

    const messages = [...search.found.values()].slice(0, limit).flatMap((id) =>
      readMessage(journal(), id) ?? []
    );
    if (messages.length === 0 && !json) {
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
    for (const { id, thread, ts, sender, recipient, kind, text } of messages) {
      const overview = threadOverview(journal(), thread, caller);
      const match = bestPassage(text, search.words, Math.min(MATCH_LENGTH, width - 2));
      if (json) {
        const message = { message: id, date: utcTime(ts), sender, recipient: recipient || undefined, kind };
        terminal.printJson({ thread, ...overviewJson(overview), ...message, match });
        continue;
      }
      const facts = `${listedTime(ts)}  ${sender} → ${recipient || "-"}`;
      const title = excerpt(
        overview.title,
        Math.max(20, Math.min(60, width - thread.length - facts.length - 4)),
      );
      const marked = splitAtWords(match, search.words).map((piece, i) => i % 2 ? style(piece, BOLD) : piece);
      terminal.write(
        `${plainText(`${thread}  ${title}`)}  ${style(plainText(facts), DIM)}\n  ${marked.join("")}\n`,
      );
    }
  },
});
