import assert from "node:assert/strict";
import { COMMANDS } from "../../../src/cli/index.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { runInProcess } from "../../support/in_process.ts";
import { Machine } from "../../support/machine.ts";

Deno.test("main uses the streams, home and clock that it is given, and drops only through its host", async () => {
  await using machine = new Machine();
  machine.fake("tail -n 1");
  const clock = { ...SYSTEM_CLOCK, now: () => Date.parse("2031-05-06T07:08:09Z") / 1000 };
  const asked = await runInProcess(machine, ["fake", "--thread", "t1"], { input: "Grüße", clock });
  assert.deepEqual(asked, {
    code: 0,
    stdout: "Grüße\n",
    stderr: "hail: thread t1 · hop 1\n",
    dropped: ["ffi", "net"],
  });
  const log = await runInProcess(machine, ["log", "--json"], { clock });
  assert.match(log.stdout, /"date": "2031-05-06T07:08:09Z"/);
  assert.deepEqual(log.dropped, ["ffi", "net", "run"]);
  assert.equal(Deno.permissions.querySync({ name: "run" }).state, "granted");
});

Deno.test("each name in the index leads to the command of that name", async () => {
  for (const [name, { load }] of COMMANDS) {
    const { synopsis, verbs = {} } = await load();
    assert.equal(synopsis.split(" ")[0], name === "ask" ? "<agent>" : name);
    for (const [verb, load] of Object.entries(verbs)) {
      assert.equal((await load()).synopsis.split(" ")[0], verb);
    }
  }
});

Deno.test("a command line that will not do is told what is wrong, in its own dialect", async () => {
  await using machine = new Machine();
  const cases = {
    "status":
      "the task is missing from: hail status <task>, and hail tasks lists them. See: hail help status",
    "mission release":
      "the lease is missing from: hail mission release <lease>. See: hail help mission release",
    "status a b": '"b" is one word too many. See: hail help status',
    "prune": "--days is missing. See: hail help prune",
    "log -n0": '"0" will not do for --limit: give a whole number from 1 up. See: hail help log',
    "log --json=1": "--json takes no value.",
    "log --grep --json": "--grep needs a value, as in --grep VALUE.",
    "log --grep -- x": "--grep needs a value, as in --grep VALUE.",
    "a hi --permissions ful":
      'Expected "ful" to be one of (inherit|edit|ask|full), did you mean "full"? See: hail help ask',
    "human -t x pending": "-t is not a flag of this command. See: --help",
    "human -t pending notify x": '"x" is one word too many. Give a title with -t, and a body with -m.',
    "human ask -t": "-t needs a value.",
    "human ask --titel x": '--titel is not a flag of this command. Did you mean "title"?',
    "human ask --free=maybe": '"maybe" will not do for --free. Give true or false.',
    "human pending -oyaml": '"yaml" will not do for --format. Give one of text, json.',
    "human notify hello": '"hello" is one word too many. Give a title with -t, and a body with -m.',
    "human -q asc": '"asc" is not a command of hail human. Did you mean "ask"? See: hail human --help',
  };
  for (const [line, message] of Object.entries(cases)) {
    const { code, stderr } = await runInProcess(machine, line.split(" "));
    assert.deepEqual([code, stderr.split("\n")[0]], [2, `hail: ${message}`], line);
  }
});

Deno.test("hail human reads flags as Go does, wherever they stand", async () => {
  await using machine = new Machine();
  for (
    const line of [
      "pending -ojson",
      "-o json pending",
      "-vqo=json pending",
      "--json=T pending",
      "--socket ask pending --json",
    ]
  ) {
    assert.equal((await runInProcess(machine, ["human", ...line.split(" ")])).stdout, "[]\n", line);
  }
  assert.equal(
    (await runInProcess(machine, ["human", "pending", "--json=false"])).stdout,
    "no pending questions\n",
  );
  assert.match((await runInProcess(machine, ["human", "ask", "--nonsense", "-h"])).stdout, /^Ask the person/);
});
