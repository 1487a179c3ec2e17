import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { gate } from "../../support/machine.ts";
import { startMcp } from "../../support/mcp.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, startAsking } from "../../support/questions.ts";
import { FILL, SmallDisk } from "../../support/small_disk.ts";
import { GROUP, OWNER, startTelegram } from "../../support/telegram/fake.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

const ON_A_DISK = needs("unshare");
const FREE = /Free some disk space/;
/** Leaves its mark beside the disk, where it always can. */
const WITNESS = 'touch "$HOME/../ran"';

/** The commands that would start an agent, ask the person or change a file. */
const WRITERS = [
  ["fake", "x"],
  ["send", "fake", "x"],
  ["fake", "x", "--mode", "request-approval"],
  ["human", "ask", "-t", "Go?", "--transport", "local"],
  ["human", "away"],
  ["add", "new", "--preset", "claude"],
  ["remove", "fake"],
  ["serve", "--port", "0"],
];

async function refusesEveryWrite(machine: SmallDisk, nextStep: RegExp) {
  const config = machine.read(machine.configPath);
  for (const args of WRITERS) await machine.fails(1, args, nextStep);
  const server = startMcp(machine);
  for (const tool of ["hail_ask", "hail_send"]) {
    const { isError, text } = await server.call(tool, { agent: "fake", message: "x" });
    assert.ok(isError);
    assert.match(text, nextStep);
  }
  assert.ok(!machine.has("../ran"));
  assert.equal(machine.read(machine.configPath), config);
  assert.deepEqual(globSync(["./.config/**/*.tmp", "./.hail/**/*.tmp"], { cwd: machine.path("") }), []);
  return server;
}

async function texts(machine: SmallDisk) {
  return (await machine.json(["log"])).map(({ text }) => text);
}

Deno.test(
  "on a full disk nothing runs or changes, and a server works once there is space",
  ON_A_DISK,
  async () => {
    await using machine = await SmallDisk.mount();
    machine.agents({ fake: `${WITNESS}; echo OK`, other: "" });
    // It keeps the journal open, so that the others can read it and fail only when they write.
    await machine.ok(["daemon", "start"]);
    machine.fill();
    const server = await refusesEveryWrite(machine, FREE);
    machine.free();
    assert.equal((await server.call("hail_ask", { agent: "fake", message: "x" })).data.reply, "OK");
  },
);

Deno.test("a journal that a full disk keeps from being made or opened says so", ON_A_DISK, async () => {
  await using machine = await SmallDisk.mount();
  machine.fake(WITNESS);
  for (const _ of ["made", "opened"]) {
    machine.fill();
    await machine.fails(1, ["fake", "x"], FREE);
    machine.free();
    assert.deepEqual(await texts(machine), []);
  }
  assert.ok(!machine.has("../ran"));
});

Deno.test("in a read-only home nothing runs, until HAIL_HOME names another folder", ON_A_DISK, async () => {
  await using machine = await SmallDisk.mount();
  machine.fake(`${WITNESS}; echo OK`);
  await machine.ok(["log"]);
  await machine.makeReadOnly();
  await refusesEveryWrite(machine, /Make (its|that) folder writable/);
  assert.equal(await machine.ok(["fake", "x"], { env: { HAIL_HOME: `${machine.root}/other` } }), "OK");
});

Deno.test("what an agent says while the disk fills is printed, whole or not", ON_A_DISK, async () => {
  await using machine = await SmallDisk.mount();
  machine.agents({ whole: `${FILL}; echo precious`, part: `${FILL}; echo precious; exec yes` });
  await endsWith(machine.start(["whole", "x"]), 0, "precious\n", /not recorded.*Free some disk space/);
  machine.free();
  await machine.fails(6, ["part", "x"], /the reply so far:\nprecious/);
});

Deno.test("a task holds its result until there is space, and says so", ON_A_DISK, async () => {
  await using machine = await SmallDisk.mount();
  machine.fake(`${gate()}; ${FILL}; echo password=hunter2`);
  const [{ id }] = await machine.json(["send", "fake", "x"]);
  const waiter = machine.start(["wait", id]);
  machine.write("go", "");
  await until("the waiter is told", () => FREE.test(waiter.soFar.stderr));
  assert.match(await machine.ok(["status", id]), FREE);
  machine.free();
  await endsWith(waiter, 0, "password=hunter2\n");
  assert.deepEqual(await texts(machine), ["x", "password=[redacted]"]);
});

Deno.test(
  "over MCP, a long or slow reply outlives a full disk, and is recorded later",
  ON_A_DISK,
  async () => {
    await using machine = await SmallDisk.mount();
    machine.agents({
      long: `${FILL}; yes x | head -n 25000 | tr -d '\\n'`,
      slow: `${gate()}; ${FILL}; echo precious`,
    }, { mcp: { wait_seconds: 1 } });
    const server = startMcp(machine);
    const long = "x".repeat(25_000);
    assert.equal((await server.call("hail_ask", { agent: "long", message: "One" })).data.reply, long);
    machine.free();

    const { task } = (await server.call("hail_ask", { agent: "slow", message: "Two" })).data;
    machine.write("go", "");
    await until(
      "the caller is told",
      async () => FREE.test((await server.call("hail_status", { task })).text),
    );
    machine.free();
    const result = await until("it ends", async () => (await server.call("hail_wait", { task })).data.result);
    assert.equal(result, "precious");
    assert.deepEqual(await texts(machine), ["One", long, "Two", "precious"]);
  },
);

Deno.test(
  "dead work that a full disk keeps open stops no reading, and no wait hangs on it",
  ON_A_DISK,
  async () => {
    await using machine = await SmallDisk.mount();
    machine.fake(gate());
    // The server keeps the journal open, so that the others can read it and fail only when they write.
    const server = startMcp(machine);
    const { task } = (await server.call("hail_send", { agent: "fake", message: "x" })).data;
    const worker = Number(
      (await machine.spawn("pgrep", ["-f", `_task ${task}$`]).done).stdout.split("\n")[0],
    );
    machine.fill();
    signal(worker, "SIGKILL");
    await untilGone(worker);
    assert.deepEqual(await texts(machine), ["x"]);
    await machine.fails(1, ["wait", task], FREE);
    machine.free();
    await machine.fails(4, ["wait", task], /worker died/);
  },
);

Deno.test("an answer that cannot be recorded is refused, and can be given again", ON_A_DISK, async () => {
  await using machine = await SmallDisk.mount();
  const asker = startAsking(machine, "Go?", ["--transport", "local"]);
  const id = await until("it is asked", () => /question (\w{12})/.exec(asker.soFar.stderr)?.[1]);
  machine.fill();
  for (const text of ["plain", "password=hunter2"]) {
    await machine.fails(1, ["human", "answer", id, "--text", text], FREE);
  }
  machine.free();
  await machine.ok(["human", "answer", id, "--text", "again"]);
  await endsWith(asker, 0, "again\n");
});

Deno.test(
  "on a full disk the daemon stays, posts nothing twice, and takes a tap later",
  ON_A_DISK,
  async () => {
    await using machine = await SmallDisk.mount();
    const { telegram, table } = await startTelegram(machine, 100);
    const chats = { chat_id: GROUP, question_chat_id: OWNER, mirror: true, topics: false };
    machine.fake("echo OK", {}, { telegram: { ...table, ...chats, token_file: "~/telegram.token" } });
    /** Fills the disk between the post that matches and the daemon's note of it. */
    const fillDuring = (pattern: RegExp) => {
      telegram.mishap = (_, { text }) => void (pattern.test(text) && machine.fill());
    };
    const showsProblem = (pattern: RegExp) =>
      until(
        "the daemon says why",
        async () => pattern.test((await machine.hail(["daemon", "status"])).stdout),
      );

    fillDuring(/Go\?/);
    const asker = startAsking(machine, "Go?");
    telegram.tap(await telegram.post(/Go\?/), "Yes");
    await showsProblem(/cannot be heard.*Free some disk space/);
    telegram.mishap = () => undefined;
    machine.free();
    await endsWith(asker, 0, "Yes\n");

    fillDuring(/OK/);
    await machine.ok(["fake", "x"]);
    await showsProblem(/mirror: .*Free some disk space/);
    telegram.mishap = () => undefined;
    machine.free();
    await until(
      "the mirror is done",
      async () => /0 mirror posts/.test((await machine.hail(["daemon", "status"])).stdout),
    );
    const times = (pattern: RegExp) => telegram.posts.filter(({ text }) => pattern.test(text)).length;
    assert.deepEqual([times(/Go\?/), times(/OK/), machine.daemons().length], [1, 1, 1]);
  },
);
