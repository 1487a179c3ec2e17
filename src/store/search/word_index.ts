// Which texts of a source have which terms, in SQLite's FTS5. It only narrows a search down: the journal's text decides.

import { DatabaseSync } from "node:sqlite";
import { HailError, messageOf } from "../../base/errors.ts";
import { FoldedText, type SearchWord } from "../../base/text/search_words.ts";
import { isBusy, journalError, UnfitJournal } from "../faults.ts";
import { BRIEF_WAIT_MS, type Journal } from "../journal.ts";
import { abandonIndex, ensureIndexFile, indexPath } from "./index_file.ts";
import type { SearchedText, TextSource } from "./sources.ts";

function schemaFor({ prefix }: TextSource): string {
  return `
  CREATE VIRTUAL TABLE IF NOT EXISTS ${prefix}words
    USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);
  CREATE VIRTUAL TABLE IF NOT EXISTS ${prefix}vocabulary USING fts5vocab (${prefix}words, instance);
  -- The last text of each batch, and the latest time of any text up to it.
  CREATE TABLE IF NOT EXISTS ${prefix}batches (
    id INTEGER PRIMARY KEY, ts REAL NOT NULL, thread TEXT NOT NULL, latest REAL NOT NULL);`;
}

/** What a message counts for in a batch, beyond its text. */
const ROW_BYTES = 200;
/** FTS5 reads every entry of a prefix before it gives the first. So up to this many terms are named in its place. */
const MOST_COMPLETIONS = 64;

type Batch = Pick<SearchedText, "id" | "ts" | "place"> & { readonly latest: number };

/** A thread or a session is also found by its id. */
export function searchedText({ text, place }: Pick<SearchedText, "text" | "place">): FoldedText {
  return FoldedText.of(`${text}\n${place}`);
}

/** No text has such a term, since `§` is not a letter. */
function agentTerm(name: string): string {
  return `§${name.replace(/[^a-z\d]/gi, "§")}`;
}

export class WordIndex {
  constructor(
    private readonly database: DatabaseSync,
    private readonly journal: Journal,
    private readonly source: TextSource,
  ) {}

  #lastBatch(): Batch | undefined {
    const sql =
      `SELECT id, ts, thread AS place, latest FROM ${this.source.prefix}batches ORDER BY id DESC LIMIT 1`;
    return this.database.prepare(sql).get() as Batch | undefined;
  }

  /** The id of the last message that it has. */
  get last(): number {
    return this.#lastBatch()?.id ?? 0;
  }

  /** False once the journal has been replaced, or put back from a copy, so that an id may mean another message. */
  get fitsJournal(): boolean {
    const batch = this.#lastBatch();
    return !batch || this.source.has(this.journal, batch);
  }

  /** Adds the next messages, about `bytes` of them. It stops before one that is larger than `largest`. */
  extend(bytes: number, largest = Infinity): void {
    const { database, journal, source } = this;
    database.exec("BEGIN IMMEDIATE");
    let { id, latest } = this.#lastBatch() ?? { id: 0, latest: 0 };
    let last: SearchedText | undefined;
    const insert = database.prepare(`INSERT INTO ${source.prefix}words (rowid, terms) VALUES (?, ?)`);
    for (let left = bytes; left > 0;) {
      const next = source.idAfter(journal, id);
      const message = next === undefined ? undefined : source.read(journal, next, largest);
      if (!message) break;
      const { sender, recipient, text, ts } = last = message;
      id = message.id;
      insert.run(BigInt(id), `${searchedText(message).terms()} ${agentTerm(sender)} ${agentTerm(recipient)}`);
      latest = Math.max(latest, ts);
      left -= text.length + ROW_BYTES;
    }
    if (last) {
      database.prepare(`INSERT INTO ${source.prefix}batches VALUES (?, ?, ?, ?)`).run(
        id,
        last.ts,
        last.place,
        latest,
      );
    }
    database.exec("COMMIT");
  }

  #completions(prefix: string): string {
    const next = this.database.prepare(
      `SELECT term FROM ${this.source.prefix}vocabulary WHERE term >= ? LIMIT 1`,
    );
    const terms = new Set([prefix]);
    for (let from = prefix; terms.size <= MOST_COMPLETIONS;) {
      const term = String(next.get(from)?.term ?? "");
      if (!term.startsWith(prefix)) return `("${[...terms].join('" OR "')}")`;
      terms.add(term);
      from = `${term}!`;
    }
    return `"${prefix}"*`;
  }

  /** The FTS5 query for the messages that may hold the words. A term has no quote in it, so quoting keeps it text. */
  queryFor(terms: SearchWord["terms"], agent?: string): string {
    return [
      ...terms.map(({ text, isPrefix }) => isPrefix ? this.#completions(text) : `"${text}"`),
      ...agent === undefined ? [] : [`"${agentTerm(agent)}"`],
    ].join(" AND ");
  }

  /** An id up to which every message is older than `time`. */
  idBefore(time: number): number {
    const sql = `SELECT max(id) AS id FROM ${this.source.prefix}batches WHERE latest < ?`;
    return Number(this.database.prepare(sql).get(time)!.id);
  }

  /** Newest first, with ids above `after` and up to `upTo`. */
  candidates(query: string, after: number, upTo: number, limit: number): number[] {
    const sql =
      `SELECT rowid FROM ${this.source.prefix}words(?) WHERE rowid > ? AND rowid <= ? ORDER BY rowid DESC LIMIT ?`;
    // FTS5 skips ahead only to a bound that is an integer, and a number is bound as a real.
    return this.database.prepare(sql).all(query, BigInt(after), BigInt(upTo), limit).map(({ rowid }) =>
      Number(rowid)
    );
  }
}

/**
 * Opens the index for one short piece of work, so that nobody keeps an erased one. Undefined if the work is to be tried
 * again: another process is writing the index or has erased it, or it was unfit.
 */
export function withWordIndex<T>(
  journal: Journal,
  source: TextSource,
  work: (index: WordIndex) => T,
): T | undefined {
  const path = indexPath(journal);
  let database: DatabaseSync | undefined;
  try {
    ensureIndexFile(journal, path);
    database = new DatabaseSync(path, { timeout: BRIEF_WAIT_MS });
    database.exec(`PRAGMA synchronous = NORMAL; BEGIN; ${schemaFor(source)} COMMIT`);
    const index = new WordIndex(database, journal, source);
    if (index.fitsJournal) return work(index);
  } catch (cause) {
    if (cause instanceof HailError) throw cause;
    const error = journalError(path, cause, "the search index");
    if (isBusy(error) || indexPath(journal) !== path) return undefined;
    if (!(error instanceof UnfitJournal) && !/corrupt|vtable constructor/.test(messageOf(cause))) {
      throw new HailError("other", error.message, { cause });
    }
  } finally {
    database?.close();
  }
  if (indexPath(journal) === path) abandonIndex(journal);
}
