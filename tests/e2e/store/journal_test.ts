import assert from "node:assert/strict";
import { gate, Machine } from "../../support/machine.ts";

const modeOf = (path: string) => Deno.statSync(path).mode! & 0o777;

Deno.test("the agent and the caller get secrets whole, and no file of hail's holds them", async () => {
  await using machine = new Machine();
  machine.fake("tail -n 1");
  assert.equal(await machine.ok(["fake", "password=hunter2"]), "password=hunter2");
  assert.deepEqual(
    (await machine.json(["log"])).map(({ text }) => text),
    Array(2).fill("password=[redacted]"),
  );
  assert.equal((await machine.spawn("grep", ["-r", "hunter2", ".hail"]).done).code, 1);
});

Deno.test("the journal is in WAL mode and owner-only, and is made so again", async () => {
  await using machine = new Machine();
  machine.fake('ls -l "$HOME"/.hail/hail.db* | cut -c 1-10');
  assert.equal(await machine.ok(["fake", "x"]), Array(3).fill("-rw-------").join("\n"));
  assert.deepEqual(machine.query("PRAGMA journal_mode"), [{ journal_mode: "wal" }]);
  Deno.chmodSync(machine.path(".hail"), 0o775);
  Deno.chmodSync(machine.path(".hail/hail.db"), 0o644);
  await machine.ok(["log"]);
  assert.deepEqual([".hail", ".hail/hail.db"].map((path) => modeOf(machine.path(path))), [0o700, 0o600]);
});

Deno.test("a HAIL_HOME that has other uses keeps its mode", async () => {
  await using machine = new Machine();
  machine.write("shared/notes.txt", "");
  Deno.chmodSync(machine.path("shared"), 0o755);
  await machine.ok(["log"], { env: { HAIL_HOME: "~/shared" } });
  assert.deepEqual(["shared", "shared/hail.db"].map((path) => modeOf(machine.path(path))), [0o755, 0o600]);
});

Deno.test("twenty processes can create and use one journal at once", async () => {
  await using machine = new Machine();
  machine.fake("tail -n 1");
  const words = Array.from({ length: 20 }, (_, i) => `message ${i}`);
  assert.deepEqual(await Promise.all(words.map((word) => machine.ok(["fake", word]))), words);
  assert.equal(machine.kinds().length, 40);
  assert.deepEqual([...Deno.readDirSync(machine.path(".hail/running"))], []);
});

Deno.test("log shows the latest messages oldest first, and --grep takes its text literally", async () => {
  await using machine = new Machine();
  machine.fake("echo OK");
  for (const message of ["100% sure\x1b]0;x\x07\nof it", "1000 times", "x".repeat(500)]) {
    await machine.ok(["fake", message]);
  }
  const lines = (await machine.ok(["log", "-n", "2"])).split("\n");
  assert.match(lines[0], /^\d\d-\d\d \d\d:\d\d:\d\d t-\w{8} h1 ask user → fake: x{139}…$/);
  assert.match(lines[1], /h1 reply fake → user: OK$/);
  assert.match(await machine.ok(["log", "--grep", "100% SURE"]), /^[^\n]*: 100% sure of it$/);
  assert.equal(await machine.ok(["log", "--grep", "1_00"]), "");
  const [row] = await machine.json(["log", "-n1"]);
  assert.deepEqual(Object.keys(row), [
    "id",
    "date",
    "thread",
    "hop",
    "sender",
    "recipient",
    "kind",
    "mode",
    "text",
  ]);
  assert.match(row.date, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  await machine.fails(2, ["log", "-n", "²"], /whole number/);
});

Deno.test("no agent runs without a usable journal, and the error gives the path and a fix", async () => {
  await using machine = new Machine();
  machine.fake('touch "$HOME/ran"');
  machine.write("file", "");
  await machine.fails(1, ["fake", "x"], /journal .*file\/home\/hail.db.*set HAIL_HOME/, {
    env: { HAIL_HOME: "file/home" },
  });
  assert.ok(!machine.has("ran"));
});

Deno.test("a reply is delivered even if the journal then fails", async () => {
  await using machine = new Machine();
  machine.fake(`echo $$ >"$HOME/agent.pid"; ${gate()}; echo precious`);
  const hail = machine.start(["fake", "x"]);
  await machine.pid("agent");
  machine.query(
    "CREATE TRIGGER no_room BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'disk is full'); END",
  );
  machine.write("go", "");
  const { code, stdout, stderr } = await hail.done;
  assert.deepEqual([code, stdout], [0, "precious\n"]);
  assert.match(stderr, /not recorded.*Free some disk space/);
});
