import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { claudeEnds, claudeSays, claudeUses, inParts } from "../../support/claude_stream.ts";
import { fixture, gate, jsonLines, Machine } from "../../support/machine.ts";
import { filesHolding } from "../../support/questions.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const KEY = `sk-ant-${"q7Zx".repeat(12)}`;
const MIB = 1024 * 1024;

const send = async (machine: Machine) => (await machine.json(["send", "fake", "Go"]))[0].id;
const stored = (machine: Machine) =>
  machine.query("SELECT kind, text FROM events ORDER BY seq").map(({ kind, text }) => `${kind}: ${text}`);
const numberedLines = (bytes: number) =>
  Array.from({ length: bytes / 32 }, (_, i) => `This is line ${i} of it.`.padEnd(31, ".") + "\n").join("");

function printsInParts(machine: Machine, parts: string[], settings = {}) {
  machine.fake(inParts(machine, parts), settings);
}

Deno.test("tail follows several megabytes while the agent runs, and the reply is then stored once", async () => {
  await using machine = new Machine();
  const text = numberedLines(3 * MIB);
  printsInParts(machine, [text, "The end.\n"]);
  const tail = machine.start(["tail", await send(machine)]);
  await until("all of it has come", () => tail.soFar.stdout.length >= text.length);
  machine.write("go1", "");
  const { code, stdout, stderr } = await tail.done;
  assert.deepEqual([code, stdout === `${text}The end.\n`, stderr, stored(machine)], [0, true, "", []]);
});

Deno.test("past the bound on text, tail says so, and still prints the whole reply", async () => {
  await using machine = new Machine();
  const text = numberedLines(5 * MIB);
  printsInParts(machine, [text, "The end.\n"]);
  const tail = machine.start(["tail", await send(machine)]);
  await until("tail is told", () => /too much output to follow/.test(tail.soFar.stderr));
  const [{ bytes }] = machine.query("SELECT sum(length(text)) AS bytes FROM events WHERE kind = 'text'");
  assert.ok(Number(bytes) <= 4 * MIB && Number(bytes) > 3.9 * MIB, String(bytes));
  machine.write("go1", "");
  assert.ok((await tail.done).stdout === `${text}The end.\n`);
});

Deno.test("a key in two chunks, and a private key in two, reach neither tail nor the journal", async () => {
  await using machine = new Machine();
  const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey
    .export({ type: "pkcs8", format: "pem" }).toString();
  printsInParts(machine, [
    `One ${KEY.slice(0, 20)}`,
    `${KEY.slice(20)} two\n${pem.slice(0, 700)}`,
    `${pem.slice(700)}three\n`,
    "four\n",
  ]);
  const tail = machine.start(["tail", await send(machine)]);
  for (const [i, word] of ["One", "two", "three"].entries()) {
    await until(`"${word}" shows`, () => tail.soFar.stdout.includes(word));
    machine.write(`go${i + 1}`, "");
  }
  assert.equal((await tail.done).stdout, "One [redacted] two\n[redacted]\nthree\nfour\n");
  const pieces = [KEY.slice(7, 19), ...pem.split("\n").slice(1, -3)];
  assert.deepEqual(
    pieces.flatMap((piece) => filesHolding(machine, piece)).filter((at) => /hail\.db/.test(at)),
    [],
  );
});

Deno.test("steps are stored in order, masked and without the footer, and are pruned with their thread", async () => {
  await using machine = new Machine();
  const output = claudeSays("Looking.") +
    claudeUses("a", `login ${KEY}`, `${"x".repeat(1990)} ${KEY} and more`) +
    claudeEnds("Done.\n\nplan: Max");
  printsInParts(machine, [output], { parser: "claude", footer: "^plan: " });
  assert.equal(await machine.ok(["fake", "Go"]), "Done.");
  assert.deepEqual(stored(machine), [
    "text: Looking.",
    'tool_start: {"command":"login [redacted]"}',
    `tool_end: ${"x".repeat(1990)} [redacted] and more`,
    "text: \n\nDone.\n\n",
  ]);
  await machine.ok(["prune", "--days=1"]);
  assert.equal(stored(machine).length, 4);
  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual([stored(machine), filesHolding(machine, "Looking.").filter((at) => /\.hail/.test(at))], [
    [],
    [],
  ]);
});

Deno.test("a call without steps keeps no events, and one with steps keeps its usage", async () => {
  await using machine = new Machine();
  printsInParts(machine, [fixture("claude/success.stdout")], { parser: "claude" });
  await machine.ok(["fake", "Go"]);
  assert.deepEqual(stored(machine), []);
  machine.write("part0", fixture("claude/tool_call.stdout"));
  await machine.ok(["fake", "Go"]);
  const [{ details }] = machine.query("SELECT details FROM events WHERE kind = 'usage'");
  assert.partialDeepStrictEqual(JSON.parse(String(details)).usage, { inputTokens: 20, outputTokens: 10 });
});

Deno.test("a flood of tool calls is cut at its bound, and leaves room for the answer", async () => {
  await using machine = new Machine();
  const flood = Array.from({ length: 26_000 }, (_, i) => claudeUses(`t${i}`, "true", "")).join("");
  printsInParts(machine, [flood + claudeEnds("Done.")], { parser: "claude" });
  assert.equal(await machine.ok(["fake", "Go"]), "Done.");
  const events = stored(machine);
  assert.deepEqual([events.length, ...events.slice(-2)], [50_002, "cut: steps", "text: Done."]);
});

Deno.test("what is said under another program's lock is stored afterwards, and outlives a kill", async () => {
  await using machine = new Machine();
  const text = numberedLines(MIB);
  machine.write("text", text);
  machine.fake(`echo $PPID >"$HOME/started"; ${gate()}; cat "$HOME/text"; touch "$HOME/said"; exec sleep 60`);
  const id = await send(machine);
  await until("the agent runs", () => machine.has("started"));
  const worker = machine.ownerOf(id);
  {
    using other = new DatabaseSync(machine.path(".hail/hail.db"), { timeout: 15_000 });
    other.exec("BEGIN IMMEDIATE");
    machine.write("go", "");
    await until("all of the output has been read", () => machine.has("said"));
  }
  const tail = machine.start(["tail", id]);
  await until("all of it is stored", () => tail.soFar.stdout.length >= text.length);
  signal(worker, "SIGKILL");
  await untilGone(worker);
  const [{ status, result }] = jsonLines((await machine.hail(["status", id, "--json"])).stdout);
  assert.deepEqual([status, result === text, (await tail.done).stdout === text], ["failed", true, true]);
});
