// Finds threads and live sessions by rank, in short steps. It ranks the newest matches, and older ones only when more threads are wanted, so
// a common word costs no more in a large journal. FTS5's own rank would count every message that has the word.

import { HailError } from "../../base/errors.ts";
import { type FoldedText, type SearchWord, searchWords } from "../../base/text/search_words.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { linkedMessages } from "../events.ts";
import type { Journal } from "../journal.ts";
import { indexPath } from "./index_file.ts";
import { MESSAGES, type SearchedText, SESSION_TEXTS, TEXT_SOURCES, type TextSource } from "./sources.ts";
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

/** The best text of a thread or of a live session. */
export interface SearchHit extends Pick<SearchedText, "id" | "place"> {
  readonly isInSession: boolean;
}

/** Undefined if it has been pruned since. */
export function readHit(journal: Journal, { id, isInSession }: SearchHit): SearchedText | undefined {
  return (isInSession ? SESSION_TEXTS : MESSAGES).read(journal, id);
}

/** A thread's id has no colon. */
function keyOf({ place, isInSession }: SearchHit): string {
  return isInSession ? LIVE_PREFIX + place : place;
}

/** Goes back through one source, a round of matches at a time. */
class Scan {
  readonly round: { readonly hit: SearchHit; readonly ts: number; readonly score: number }[] = [];
  indexedShare?: number;
  /** The newest text that is still to be looked at. */
  #next: number;
  #candidates: number[] = [];
  #stalledSince?: number;

  constructor(readonly search: ThreadSearch, readonly source: TextSource) {
    this.#next = search.words.length > 0 ? source.lastId(search.journal) : 0;
  }

  get isDone(): boolean {
    return this.#next <= 0;
  }

  get hasRound(): boolean {
    return this.isDone || this.round.length === ROUND;
  }

  /** Undefined while the index is behind. */
  #fromIndex(index: WordIndex, terms: SearchWord["terms"]): number[] | undefined {
    const { journal, request: { agent, since, stepBytes } } = this.search;
    const isBehind = (): boolean => (this.source.idAfter(journal, index.last) ?? Infinity) <= this.#next;
    if (isBehind()) {
      const before = (this.source.idAfter(journal, 0) ?? 0) - 1;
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
    const { journal, words } = this.search;
    const terms = words.flatMap((word) => word.terms);
    if (terms.length === 0) return this.source.idsUpTo(journal, this.#next, ROUND);
    const step = withWordIndex(journal, this.source, (index) => ({ ids: this.#fromIndex(index, terms) }));
    this.#stalledSince = step ? undefined : this.#stalledSince ?? journal.clock.now();
    if (this.#stalledSince === undefined || journal.clock.now() - this.#stalledSince < STALL_SECONDS) {
      return step?.ids;
    }
    const what = `another hail is holding ${indexPath(journal)}, and may be suspended`;
    throw new HailError("temporary", `${what}. Let it go on or end it, or use: hail log --grep TEXT`);
  }

  /** 0 for a text that is not what is sought. */
  #score(text: SearchedText | undefined): number {
    const { request: { agent, since = -Infinity }, words } = this.search;
    if (!text?.isReadable || text.ts < since) return 0;
    if (agent !== undefined && text.sender !== agent && text.recipient !== agent) return 0;
    return scoreOf(searchedText(text), words);
  }

  /** A call to a session is both in a thread and in the transcript. If the thread matches, it is the one hit. */
  #isFoundAsCall({ id, isInSession }: SearchHit): boolean {
    const { journal } = this.search;
    return isInSession &&
      linkedMessages(journal, id).some((message) => this.#score(MESSAGES.read(journal, message)) > 0);
  }

  #consider(text: SearchedText): void {
    const { id, place, ts } = text;
    const hit = { id, place, isInSession: this.source === SESSION_TEXTS };
    if (this.search.found.has(keyOf(hit))) return;
    const score = this.#score(text);
    if (score > 0 && !this.#isFoundAsCall(hit)) this.round.push({ hit, ts, score });
  }

  step(): void {
    if (this.#candidates.length === 0) {
      const ids = this.#nextCandidates();
      if (!ids) return;
      this.#candidates = ids.reverse();
      if (ids.length === 0) this.#next = 0;
    }
    for (let left = this.search.request.stepBytes; left > 0 && this.round.length < ROUND;) {
      const id = this.#candidates.pop();
      if (id === undefined) break;
      const message = this.source.read(this.search.journal, id);
      if (message) this.#consider(message);
      left -= message?.text.length ?? 0;
      this.#next = id - 1;
    }
  }
}

export class ThreadSearch {
  /** One hit for each thread and each session, best first. A later step only adds to the end. */
  readonly found = new Map<string, SearchHit>();
  readonly words: readonly SearchWord[];
  /** From 0 to 1 while the index is catching up, which comes before any result. */
  indexedShare?: number;
  readonly #scans: readonly Scan[];

  constructor(readonly journal: Journal, readonly request: SearchRequest) {
    this.words = searchWords(request.text);
    this.#scans = TEXT_SOURCES.map((source) => new Scan(this, source));
  }

  get isDone(): boolean {
    return this.#scans.every(({ isDone }) => isDone);
  }

  step(): void {
    const scan = this.#scans.find(({ hasRound }) => !hasRound);
    scan?.step();
    this.indexedShare = scan?.indexedShare;
    if (!this.#scans.every(({ hasRound }) => hasRound)) return;
    // The sort is stable, so of two equals from the same moment the later comes first.
    const matches = this.#scans.flatMap(({ round }) => round.splice(0));
    for (const { hit } of matches.sort((a, b) => b.score - a.score || b.ts - a.ts)) {
      if (!this.found.has(keyOf(hit))) this.found.set(keyOf(hit), hit);
    }
  }
}
