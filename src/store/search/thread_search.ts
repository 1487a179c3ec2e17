// Finds threads by rank, in short steps. It ranks the newest matches, and older ones only when more threads are wanted, so
// a common word costs no more in a large journal. FTS5's own rank would count every message that has the word.

import { HailError } from "../../base/errors.ts";
import { type FoldedText, type SearchWord, searchWords } from "../../base/text/search_words.ts";
import type { Journal } from "../journal.ts";
import { lastMessageId, type Message } from "../messages.ts";
import { readMessage } from "../thread_contents.ts";
import { indexPath } from "./index_file.ts";
import { searchedText, withWordIndex, type WordIndex } from "./word_index.ts";

/** How many matching messages are ranked against each other. */
const ROUND = 500;
/** For how long another process may hold the index without adding to it. */
const STALL_SECONDS = 15;
const USUAL_LENGTH = 1000;
/** Texts up to this length count as equally long, so that the newer wins. */
const SHORT_LENGTH = 200;
const MOST_COUNTED = 20;

export interface SearchRequest {
  readonly text: string;
  /** Only messages to or from this agent. */
  readonly agent?: string;
  readonly since?: number;
  /** About how much text a step reads. */
  readonly stepBytes: number;
}

/** BM25 with equal weights, which favours a short text that repeats the words. 0 unless the text has them all. */
function scoreOf(text: FoldedText, words: readonly SearchWord[]): number {
  const damping = 1.2 * (0.5 + 0.5 * Math.max(SHORT_LENGTH, text.text.length) / USUAL_LENGTH);
  let score = 0;
  for (const word of words) {
    const count = text.find(word, MOST_COUNTED).reduce(
      (sum, span) => sum + (text.isWhole(span) ? 1 : 0.4),
      0,
    );
    if (count === 0) return 0;
    score += count / (count + damping);
  }
  const isPhrase = words.length > 1 && text.folded.includes(words.map(({ folded }) => folded).join(" "));
  return isPhrase ? score + words.length : score;
}

export class ThreadSearch {
  /** The best message of each thread, best first. A later step only adds to the end. */
  readonly found = new Map<string, number>();
  readonly words: readonly SearchWord[];
  /** From 0 to 1 while the index is catching up, which comes before any result. */
  indexedShare?: number;
  /** The newest message that is still to be looked at. */
  #next: number;
  #candidates: number[] = [];
  #round: { readonly thread: string; readonly id: number; readonly score: number }[] = [];
  #stalledSince?: number;

  constructor(readonly journal: Journal, readonly request: SearchRequest) {
    this.words = searchWords(request.text);
    this.#next = this.words.length > 0 ? lastMessageId(journal) : 0;
  }

  get isDone(): boolean {
    return this.#next <= 0;
  }

  /** Undefined while the index is behind. */
  #fromIndex(index: WordIndex, terms: SearchWord["terms"]): number[] | undefined {
    const { journal, request: { agent, since, stepBytes } } = this;
    const isBehind = (): boolean =>
      journal.has("SELECT 1 FROM messages WHERE id > ? AND id <= ?", index.last, this.#next);
    if (isBehind()) {
      const before = journal.value<number>("SELECT min(id) - 1 FROM messages")!;
      const share = Math.max(0, index.last - before) / (this.#next - before);
      if (share !== this.indexedShare) this.#stalledSince = undefined;
      this.indexedShare = share;
      index.extend(stepBytes);
      if (isBehind()) return undefined;
    }
    this.indexedShare = undefined;
    const after = since === undefined ? 0 : index.idBefore(since);
    return index.candidates(index.queryFor(terms, agent), after, this.#next, ROUND);
  }

  #nextCandidates(): number[] | undefined {
    const { journal } = this;
    const terms = this.words.flatMap((word) => word.terms);
    if (terms.length === 0) {
      return journal.column(
        `SELECT id FROM messages WHERE id <= ? ORDER BY id DESC LIMIT ${ROUND}`,
        this.#next,
      );
    }
    const step = withWordIndex(journal, (index) => ({ ids: this.#fromIndex(index, terms) }));
    this.#stalledSince = step ? undefined : this.#stalledSince ?? journal.clock.now();
    if (this.#stalledSince === undefined || journal.clock.now() - this.#stalledSince < STALL_SECONDS) {
      return step?.ids;
    }
    const what = `another hail is holding ${indexPath(journal)}, and may be suspended`;
    throw new HailError("temporary", `${what}. Let it go on or end it, or use: hail log --grep TEXT`);
  }

  #consider(message: Message): void {
    const { agent, since = -Infinity } = this.request;
    const { id, thread, ts, sender, recipient } = message;
    if (
      this.found.has(thread) || ts < since || (agent !== undefined && sender !== agent && recipient !== agent)
    ) return;
    const score = scoreOf(searchedText(message), this.words);
    if (score > 0) this.#round.push({ thread, id, score });
  }

  #rankRound(): void {
    // The sort is stable, so of two equals the newer comes first.
    for (const { thread, id } of this.#round.splice(0).sort((a, b) => b.score - a.score)) {
      if (!this.found.has(thread)) this.found.set(thread, id);
    }
  }

  step(): void {
    if (this.#candidates.length === 0) {
      const ids = this.#nextCandidates();
      if (!ids) return;
      this.#candidates = ids.reverse();
      if (ids.length === 0) this.#next = 0;
    }
    for (let left = this.request.stepBytes; left > 0 && this.#round.length < ROUND;) {
      const id = this.#candidates.pop();
      if (id === undefined) break;
      const message = readMessage(this.journal, id);
      if (message) this.#consider(message);
      left -= message?.text.length ?? 0;
      this.#next = id - 1;
    }
    if (this.isDone || this.#round.length === ROUND) this.#rankRound();
  }
}
