// Needs about 5 GB in the temporary folder. HAIL_BENCH_MESSAGES gives a smaller journal for a quick look.

import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { HAIL, Machine } from "../../tests/support/machine.ts";
import { RECORD_ACTIVITY } from "../../tests/support/thread_activity.ts";
import { compare, type Result, running } from "./measure.ts";

const MESSAGES = Number(Deno.env.get("HAIL_BENCH_MESSAGES") ?? 1_000_000);
const VOCABULARY = 50_000;
/** A prime, so that the halves of the messages seldom pair up alike. */
const HALVES = 9973;
const [RARE, COMMON] = ["zeppelin", "parser"];

/** About 1 KB of made-up words, whose frequencies fall off with their rank as those of a language do. */
function* halves(): Generator<string> {
  for (let seed = 1;;) {
    let text = "";
    while (text.length < 1000) {
      seed = seed * 48271 % 2147483647;
      const rank = Math.floor(VOCABULARY ** (seed / 2147483647));
      text += `${(rank * 2654435761 % 36 ** (rank < 30 ? 3 : 6)).toString(36)} `;
    }
    yield text;
  }
}

/** Every message has the common word, and only the first has the rare one. Ten messages make a thread. */
async function fill(machine: Machine, count: number): Promise<void> {
  await machine.ok(["log"]);
  using database = new DatabaseSync(machine.path(".hail/hail.db"));
  database.exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
    CREATE TEMP TABLE halves (id INTEGER PRIMARY KEY, half TEXT)`);
  const insert = database.prepare("INSERT INTO halves (half) VALUES (?)");
  for (const half of halves().take(HALVES)) insert.run(half);
  database.exec(`
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${count})
    INSERT INTO messages (ts, thread, hop, sender, recipient, kind, mode, text)
    SELECT unixepoch() - ${count} + i, printf('t-%08x', (i / 10 * 2654435761) % 4294967296), 1,
      iif(i % 2, 'fake', 'user'), iif(i % 2, 'user', 'fake'), iif(i % 2, 'reply', 'ask'), 'action',
      (SELECT half FROM halves WHERE id = 1 + i % ${HALVES}) || iif(i, '', '${RARE} ') || '${COMMON} ' ||
        (SELECT half FROM halves WHERE id = 1 + i / 7 % ${HALVES})
    FROM n;
    ${RECORD_ACTIVITY.join(";")};
    PRAGMA journal_mode = WAL`);
}

export async function search(): Promise<Result[]> {
  await using large = new Machine();
  await using small = new Machine();
  for (const [machine, count] of [[large, MESSAGES], [small, 100]] as const) {
    const home = machine.path(".hail");
    await fill(machine, count);
    const start = performance.now();
    assert.equal((await machine.json(["search", RARE], { limitMs: 3_600_000 })).length, 1);
    const seconds = (performance.now() - start) / 1000;
    const [journal, index] = ["hail.db", "search-index/first.db"].map((name) =>
      Math.round(Deno.statSync(`${home}/${name}`).size / 1e6)
    );
    if (machine === large) {
      console.log(
        `     The first search took ${
          seconds.toFixed(1)
        } s. The journal has ${journal} MB, and its index ${index} MB.`,
      );
    }
    assert.equal((await machine.json(["search", COMMON])).length, 10);
  }
  const timed = (kind: string, word: string): Promise<Result> =>
    compare(`Search of ${MESSAGES.toLocaleString("en")} messages / of 100, ${kind} word`, 3, 21, [
      running(large, HAIL, "search", word),
      running(small, HAIL, "search", word),
    ]);
  return [await timed("rare", RARE), await timed("common", COMMON)];
}
