import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatabaseSync } from "node:sqlite";
import { Machine } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";

const [FILE, WAL] = [".hail/hail.db", ".hail/hail.db-wal"];
const PAGE_BYTES = 4096;
const MOVE_IT = /hail\.db: .*Move the file away/;
const UPGRADE = /newer hail \(format 999\)\. Upgrade hail/;

const bytesOf = (machine: Machine, file: string) =>
  machine.has(file) ? Deno.readFileSync(machine.path(file)) : new Uint8Array();

function change(machine: Machine, file: string, edit: (bytes: Uint8Array) => Uint8Array) {
  machine.write(file, edit(bytesOf(machine, file)), 0o600);
}

/** Leaves what `sql` writes in the WAL, as a program that is killed does. */
function leaveInWal(machine: Machine, sql: string) {
  const database = new DatabaseSync(machine.path(FILE));
  database.exec(sql);
  const files = [FILE, WAL].map((file) => [file, bytesOf(machine, file)] as const);
  database.close();
  for (const [file, bytes] of files) machine.write(file, bytes, 0o600);
}

const leaveNote = (machine: Machine) => leaveInWal(machine, "INSERT INTO meta VALUES ('newest', 'entry')");

/** Overwrites the first page of a table or index, after `meanwhile`. */
function ruin(machine: Machine, name: string, meanwhile?: (machine: Machine) => void) {
  const page = Number(machine.query("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0].rootpage);
  meanwhile?.(machine);
  change(machine, FILE, (bytes) => bytes.fill(0x5a, (page - 1) * PAGE_BYTES, page * PAGE_BYTES));
}

const FAULTS: Record<string, [(machine: Machine) => unknown, RegExp]> = {
  "is garbage": [(machine) => change(machine, FILE, (bytes) => bytes.fill(0x5a)), MOVE_IT],
  "is cut short": [(machine) => change(machine, FILE, (bytes) => bytes.slice(0, bytes.length / 2)), MOVE_IT],
  "has a damaged page": [(machine) => ruin(machine, "asks_by_time"), MOVE_IT],
  "has a damaged page and a WAL": [(machine) => ruin(machine, "asks_by_time", leaveNote), MOVE_IT],
  "has a damaged WAL": [(machine) => {
    leaveNote(machine);
    change(machine, WAL, (bytes) => bytes.fill(0x5a, 0, 512));
  }, /hail\.db-wal is damaged.*move it away/],
  "is a newer hail's": [(machine) => {
    machine.query("PRAGMA user_version = 999");
    machine.query("PRAGMA journal_mode = DELETE");
  }, UPGRADE],
  "a newer hail was killed over": [(machine) => leaveInWal(machine, "PRAGMA user_version = 999"), UPGRADE],
};

async function usedMachine() {
  const machine = new Machine();
  machine.fake('echo >>"$HOME/runs"; echo OK');
  await machine.ok(["fake", "x"]);
  return machine;
}

for (const [fault, [cause, error]] of Object.entries(FAULTS)) {
  Deno.test(`a journal that ${fault} runs no agent, and is left byte for byte`, async () => {
    await using machine = await usedMachine();
    cause(machine);
    const files = () => [FILE, WAL].map((file) => bytesOf(machine, file));
    const before = files();
    for (const args of [["fake", "x"], ["send", "fake", "x"], ["doctor"]]) {
      await machine.fails(1, args, error);
    }
    const server = startMcp(machine);
    assert.match((await server.call("hail_ask", { agent: "fake", message: "x" })).text, error);
    server.endInput();
    await server.done;
    assert.equal(machine.lines("runs").length, 1);
    assert.ok(files().every((bytes, i) => Buffer.compare(bytes, before[i]) === 0));
  });
}

Deno.test("doctor finds damage that no ask reads, and a moved journal gives way to a new one", async () => {
  await using machine = await usedMachine();
  ruin(machine, "devices");
  await machine.fails(1, ["doctor"], MOVE_IT);
  Deno.renameSync(machine.path(FILE), machine.path("damaged.db"));
  assert.equal(await machine.ok(["fake", "x"]), "OK");
});

Deno.test("a WAL that a power cut has torn loses only what was not committed", async () => {
  await using machine = await usedMachine();
  leaveInWal(machine, "INSERT INTO meta VALUES ('a', 'committed'); INSERT INTO meta VALUES ('b', 'torn')");
  change(machine, WAL, (bytes) => bytes.slice(0, -100));
  await machine.ok(["fake", "x"]);
  assert.deepEqual(machine.query("SELECT value FROM meta WHERE key != 'clock'"), [{ value: "committed" }]);
  change(machine, WAL, () => new Uint8Array(PAGE_BYTES));
  assert.equal((await machine.json(["log"])).length, 4);
});
