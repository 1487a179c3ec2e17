import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { searchWords } from "../../../src/base/text/search_words.ts";
import { Journal } from "../../../src/store/journal.ts";
import { addMessage, masked } from "../../../src/store/messages.ts";
import { appendEvent, maskedEvent } from "../../../src/store/events.ts";
import { readSession, saveSession } from "../../../src/store/live_sessions.ts";
import { eraseIndex } from "../../../src/store/search/index_file.ts";
import { indexUpkeep } from "../../../src/store/search/index_upkeep.ts";
import { MESSAGES } from "../../../src/store/search/sources.ts";
import { ThreadSearch } from "../../../src/store/search/thread_search.ts";
import { searchedText, withWordIndex } from "../../../src/store/search/word_index.ts";
import { runs } from "../../support/fuzzing.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { filesHolding } from "../../support/questions.ts";

const DAY = 86400;

function openJournal(machine: InProcessMachine) {
  const journal = new Journal(machine.path(".hail"), machine.clock);
  return Object.assign(journal, { [Symbol.dispose]: () => journal.close() });
}

/** Adds a reply of `sender` to each thread. */
function say(machine: InProcessMachine, texts: Record<string, string>, sender = "claude") {
  using journal = openJournal(machine);
  journal.transaction(() => {
    for (const [thread, text] of Object.entries(texts)) {
      addMessage(journal, {
        thread,
        hop: 1,
        sender,
        recipient: "user",
        kind: "reply",
        mode: "action",
        text: masked(text),
      });
    }
  });
}

async function found(machine: InProcessMachine, ...words: string[]) {
  return (await machine.json(["search", ...words])).map(({ thread }) => thread);
}

function many(count: number, text: string) {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`n${i}`, text]));
}

Deno.test("search lists threads best first, each once, with the passage that matches", async () => {
  await using machine = new InProcessMachine();
  const filler = "Some other words. ".repeat(300);
  say(machine, {
    phrase: "The retry loop has a race",
    apart: "A loop, and then a retry",
    long: `Nightly report\n${filler}retry ${filler}\x1b[31mthe loop\x1b[0m will\nretry. ${filler}`,
    half: "Only a retry",
  });
  say(machine, { phrase: `${filler} loop retry` });
  assert.deepEqual(await found(machine, "retry", "loop"), ["phrase", "apart", "long"]);
  assert.deepEqual(await found(machine, "retry loop", "-n", "1"), ["phrase"]);
  assert.match(
    await machine.ok(["search", "loop", "retry"]),
    /^long {2}Nightly report {2}\d\d-\d\d \d\d:\d\d {2}claude → user\n {2}…[\w .]+ the loop will retry\. [\w .]+…$/m,
  );
  assert.deepEqual(await machine.json(["search", "race"]), [{
    thread: "phrase",
    title: "The retry loop has a race",
    message: 1,
    date: "2026-11-02T00:00:00Z",
    sender: "claude",
    recipient: "user",
    kind: "reply",
    match: "The retry loop has a race",
  }]);
  await machine.fails(0, ["search", "absent"], /no message holds "absent"/);
  await machine.fails(2, ["search", " "], /nothing to search for/);
  await machine.fails(2, ["search", "x", "--since", "soon"], /not a time/);
});

Deno.test("what the person types is text, never an operator", async () => {
  await using machine = new InProcessMachine();
  say(machine, {
    t1: "See src/cart.ts:12 for parseCartItem and MAX_RETRY_COUNT",
    t2: "The src folder has a cart in ts, near C and not far",
    t3: 'Use --force with C++, 100% of "SELECT * FROM x" => done',
    t4: "Le café de Zoë, ΟΔΟΣ, Привет",
    t5: "解析器に問題があります。파서가 느려요 🎉",
    t6: "Timeouts at google\0after",
    "t-3f9a01c2": "Cafe\u0301s",
  });
  const cases = {
    "src/cart.ts": "t1",
    "cart.ts:12": "t1",
    "cart": "t1 t2",
    "parsecartitem": "t1",
    "item": "t1",
    "retry_count": "t1",
    "NEAR": "t2",
    "NOT far": "t2",
    "cart OR café": "",
    "NEAR(src cart)": "",
    "terms:cart": "",
    "car*": "",
    "-cart": "",
    "--force": "t3",
    "c++": "t3",
    "100%": "t3",
    "*": "t3",
    "=>": "t3",
    '"': "t3",
    '"select from': "t3",
    "done?": "t3",
    "CAFE": "t-3f9a01c2 t4",
    "zoe οδός привет": "t4",
    "問題": "t5",
    "題問": "",
    "파서": "t5",
    "🎉": "t5",
    "timeout": "t6",
    "go": "",
    "meout": "",
    "3f9a": "t-3f9a01c2",
    [Array.from({ length: 1000 }, (_, i) => `w${i}`).join(" ")]: "",
  };
  for (const [typed, expected] of Object.entries(cases)) {
    const lines = (await machine.ok(["search", "--json", "--", typed])).split("\n").filter(Boolean);
    assert.equal(lines.map((line) => JSON.parse(line).thread).sort().join(" "), expected, typed);
  }
  assert.equal((await machine.json(["log", "--grep", "meout"])).length, 1);
});

Deno.test("the index loses no message that holds the words", async () => {
  await using machine = new InProcessMachine();
  const pieces = [
    "a",
    "ab",
    "Cart",
    "parse",
    "É",
    "e\u0301",
    "ß",
    "İ",
    "ς",
    "問",
    "𠀀",
    "𐐀",
    "🎉",
    "7",
    "x".repeat(23),
  ];
  const text = fc.array(fc.constantFrom(...pieces, ...` "*-_./:(§\0`), { minLength: 1, maxLength: 12 });
  const texts = await fc.sample(text, runs(100));
  say(machine, Object.fromEntries(texts.map((parts, i) => [`n${i}`, parts.join("")])));
  using journal = openJournal(machine);
  const folded = texts.map((parts, i) => searchedText({ text: parts.join(""), place: `n${i}` }));
  for (const [i, parts] of texts.entries()) {
    const typed = parts.slice(i % 3, i % 3 + 1 + i % 4).join("");
    const words = searchWords(typed);
    const search = new ThreadSearch(journal, { text: typed, stepBytes: 5000 });
    while (!search.isDone) search.step();
    const holding = folded.flatMap((each, n) =>
      words.length && words.every((word) => each.find(word, 1).length) ? `n${n}` : []
    );
    assert.deepEqual(new Set(search.found.keys()), new Set(holding), JSON.stringify(typed));
  }
});

Deno.test("--agent and --since reach past any number of newer matches, whatever the clock did", async () => {
  await using machine = new InProcessMachine();
  say(machine, { old: "parser" }, "my-vps");
  machine.clock.advance(10 * DAY);
  say(machine, { recent: "parser" }, "codex");
  await found(machine, "parser");
  machine.clock.step(-5 * DAY);
  say(machine, many(1200, "parser"));
  assert.deepEqual(await found(machine, "parser", "--agent", "my-vps"), ["old"]);
  assert.deepEqual(await found(machine, "parser", "--agent", "my_vps"), []);
  assert.deepEqual(await found(machine, "parser", "--since", "2026-11-10"), ["recent"]);
  assert.equal(new Set(await found(machine, "parser", "-n", "2000")).size, 1202);
});

Deno.test("the start of a word finds it among hundreds that start alike", async () => {
  await using machine = new InProcessMachine();
  say(machine, Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`n${i}`, `item${i}`])));
  assert.equal((await found(machine, "item", "-n", "999")).length, 200);
  assert.equal((await found(machine, "item19", "-n", "999")).length, 11);
});

Deno.test("a search is right when the index is behind, damaged, or of another journal", async () => {
  await using machine = new InProcessMachine();
  say(machine, { first: "apple" });
  const copy = Deno.readFileSync(machine.path(".hail/hail.db"));
  assert.deepEqual([machine.has(".hail/search-index/first.db"), await found(machine, "apple")], [false, [
    "first",
  ]]);
  assert.equal(Deno.statSync(machine.path(".hail/search-index/first.db")).mode! & 0o777, 0o600);
  say(machine, { second: "apple" });
  assert.deepEqual(await found(machine, "apple"), ["second", "first"]);

  machine.write(".hail/hail.db", copy);
  say(machine, { third: "pear" });
  assert.deepEqual(await found(machine, "pear"), ["third"]);

  for (const from of [0, 4096]) {
    const [file, ...others] = globSync(machine.path(".hail/search-index/*"));
    assert.deepEqual(others, []);
    machine.write(file, Deno.readFileSync(file).fill(7, from));
    assert.deepEqual(await found(machine, "apple"), ["first"]);
  }
});

Deno.test("indexing needs no lock on the journal, goes on where it stopped, and gives up on a held index", async () => {
  await using machine = new InProcessMachine();
  say(machine, many(100, "straw ".repeat(300)));
  using journal = openJournal(machine);
  using writer = new DatabaseSync(journal.path);
  writer.exec("BEGIN IMMEDIATE");
  const shares = [1, 2, 3].map(() => {
    const search = new ThreadSearch(journal, { text: "straw", stepBytes: 20_000 });
    search.step();
    return search.indexedShare;
  });
  assert.deepEqual(shares, [0, 0.1, 0.2]);

  using holder = new DatabaseSync(machine.path(".hail/search-index/first.db"));
  holder.exec("BEGIN IMMEDIATE");
  const search = new ThreadSearch(journal, { text: "straw", stepBytes: 20_000 });
  search.step();
  machine.clock.advance(16);
  assert.throws(() => search.step(), /another hail is holding .*search-index/);
});

Deno.test("a batch whose index is erased at any moment of it is tried again, and leaves no word behind", async () => {
  await using machine = new InProcessMachine();
  say(machine, many(3, "Zanzibar"));
  using journal = openJournal(machine);
  const read = journal.get.bind(journal);
  for (const moment of [1, 2, 3, 4]) {
    let erased;
    withWordIndex(journal, MESSAGES, (index) => {
      let reads = 0;
      journal.get = (...query) => {
        if (++reads === moment) {
          erased = eraseIndex(journal);
          assert.equal(withWordIndex(journal, MESSAGES, (next) => next.last), 0);
        }
        return read(...query);
      };
      index.extend(Infinity);
    });
    journal.get = read;
    await erased;
    assert.deepEqual(filesHolding(machine, "zanzibar"), []);
  }
  assert.equal((await found(machine, "zanzibar")).length, 3);
});

for (const way of ["prune", "retention_days"]) {
  Deno.test(`after ${way}, a deleted word is neither found nor in the index, even with a search under way`, async () => {
    await using machine = new InProcessMachine();
    machine.fake("echo Fine", {}, way === "prune" ? {} : { journal: { retention_days: 2 } });
    say(machine, { old: "Zanzibar apple" });
    machine.clock.advance(3 * DAY);
    say(machine, { kept: "Green apple" });
    using journal = openJournal(machine);
    const search = new ThreadSearch(journal, { text: "apple", stepBytes: 1 });
    search.step();
    assert.deepEqual(filesHolding(machine, "zanzibar"), [".hail/search-index/first.db"]);
    await machine.ok(way === "prune" ? ["prune", "--days=2"] : ["fake", "x"]);
    while (!search.isDone) search.step();
    assert.deepEqual([[...search.found.keys()], await found(machine, "zanzibar")], [["kept"], []]);
    assert.deepEqual(filesHolding(machine, "anzibar"), []);
  });
}

function addSession(journal: Journal, id: string, events) {
  const seen = journal.clock.now();
  const names = {
    name: "shop/claude",
    program: "claude",
    dir: "/shop",
    thread: "live-shop",
    title: "Fix the checkout",
  };
  saveSession(journal, {
    id,
    ...names,
    state: "ended",
    isShared: true,
    started: seen,
    seen,
    instance: id,
    cursor: 0,
  });
  journal.transaction(() =>
    events.forEach((event) => appendEvent(journal, { session: id }, maskedEvent(event)))
  );
}

Deno.test("what was said in a shared session is found among the threads, with a command that opens it there", async () => {
  await using machine = new InProcessMachine();
  using journal = openJournal(machine);
  const id = "0a1b2c3d-0000-4000-8000-000000000001";
  say(machine, { apart: "A loop, and then a retry" });
  await found(machine, "loop");
  addSession(journal, id, [
    { kind: "prompt", text: "Mend the zanzibar gateway" },
    { kind: "text", text: "The retry loop now takes a lock. token=swordfish99" },
    ...Array.from(
      { length: 1000 },
      (_, i) => ({ kind: "tool_start", tool: "Bash", id: `${i}`, text: '{"command":"grep quince"}' }),
    ),
    { kind: "ending", isOk: true, text: "All done in c++" },
  ]);
  // The name has passed to a later conversation.
  machine.clock.advance(60);
  addSession(journal, "ffff0000-later", Array(1200).fill({ kind: "text", text: "Something else" }));
  const sessions = async (...words: string[]) =>
    (await machine.json(["search", ...words])).map(({ session, thread }) => session ?? thread);

  const lines = (await machine.ok(["search", "retry", "loop"])).split("\n");
  assert.match(lines[0], /^live:shop\/claude {2}Fix the checkout .* claude$/);
  assert.deepEqual(lines.slice(1, 3), [
    "  The retry loop now takes a lock. token=[redacted]",
    "  hail attach 0a1b2c3d -n 1002",
  ]);
  assert.match(lines[3], /^apart/);
  const opened = await machine.ok(lines[2].trim().split(" ").slice(1));
  assert.match(opened.split("\n")[0], /The retry loop now takes a lock/);
  for (const words of [["zanzibar"], ["++"], ["gateway", "--agent=claude"]]) {
    assert.deepEqual(await sessions(...words), [id]);
  }
  for (
    const words of [["quince"], ["swordfish99"], ["gateway", "--agent=codex"], ["gateway", "--since=30s"]]
  ) {
    assert.deepEqual(await sessions(...words), []);
  }
  assert.deepEqual(await sessions("something"), ["ffff0000-later"]);

  addSession(journal, "eeee0000-upkeep", [{ kind: "text", text: "Persimmon" }]);
  indexUpkeep(journal, assert.fail)();
  assert.ok(filesHolding(machine, "persimmon").includes(".hail/search-index/first.db"));

  saveSession(journal, { ...readSession(journal, id), isShared: false });
  assert.deepEqual(await sessions("retry", "loop"), ["apart"]);
  machine.clock.advance(3 * DAY);
  await machine.ok(["prune", "--days=2"]);
  assert.deepEqual([await sessions("zanzibar"), filesHolding(machine, "zanzibar")], [[], []]);
});
