import assert from "node:assert/strict";
import { Machine, ROOT } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

const DEBUG = { env: { HAIL_DEBUG: "1" } };
const FRAME = /at (?:async )?([\w.#]+) \((src\/[\w/]+\.ts):(\d+)\)/g;

/** Fails unless `text` has frames, and each names a line that follows its function's name in the source. */
function assertTrueFrames(text: string) {
  const frames = [...text.matchAll(FRAME)];
  assert.ok(frames.length >= 2, text);
  for (const [frame, name, path, line] of frames) {
    const lines = Deno.readTextFileSync(`${ROOT}/${path}`).split("\n").slice(0, Number(line));
    assert.ok(lines.join("\n").includes(name.split(".").at(-1)!), frame);
    assert.match(lines.at(-1)!, /[(`]|await|new /, frame);
  }
  assert.doesNotMatch(text, /chunk-\w+\.js/);
}

Deno.test("HAIL_DEBUG=1 adds a masked trace with its causes, and changes nothing else", async () => {
  await using machine = new Machine();
  const key = `ghp_${"a1B2c3".repeat(6)}`;
  const args = ["human", "ask", "--message-file", key];
  const [plain, debug] = await Promise.all([machine.hail(args), machine.hail(args, DEBUG)]);
  assert.doesNotMatch(plain.stderr, /\bat \S+ \(|debug/);
  assert.deepEqual([debug.code, debug.stdout], [plain.code, plain.stdout]);
  assert.ok(debug.stderr.endsWith(plain.stderr));
  const trace = debug.stderr.slice(0, -plain.stderr.length);
  assert.match(trace, /HailError: cannot read .*\n +at readBodyFile \(src\/cli\/[^]*\nCaused by: NotFound/);
  assert.ok(!trace.includes(key));
  assertTrueFrames(trace);
});

Deno.test("a task's worker writes its trace to a private log, and only when asked to", async () => {
  await using machine = new Machine();
  machine.fake("echo Broken >&2; exit 3");
  for (const options of [{}, DEBUG]) {
    assert.ok(!machine.has(".hail/tasks.log"));
    const [{ id }] = await machine.json(["send", "fake", "hi"], options);
    await machine.fails(4, ["wait", id], /Broken/);
  }
  await until("the trace is written", () => machine.lines(".hail/tasks.log").length > 2);
  assert.match(machine.read(".hail/tasks.log"), /HailError: .*Broken/);
  assertTrueFrames(machine.read(".hail/tasks.log"));
  assert.equal(Deno.statSync(machine.path(".hail/tasks.log")).mode! & 0o777, 0o600);
});

Deno.test("the daemon writes its traces to its log", async () => {
  await using machine = new Machine();
  machine.fake("echo Hello");
  await machine.ok(["daemon", "start"], DEBUG);
  machine.configure("not TOML");
  await until("the daemon has read the file again", async () => {
    await machine.hail(["daemon", "status"]);
    return [...machine.read(".hail/daemon.log").matchAll(FRAME)].length >= 2;
  });
  assertTrueFrames(machine.read(".hail/daemon.log"));
});

Deno.test("the holder of a pinned key gets no trace", async () => {
  await using machine = new Machine();
  const { code, stderr } = await machine.hail(["_pinned"], DEBUG);
  assert.notEqual(code, 0);
  assert.doesNotMatch(stderr, /debug|src\//);
});
