import assert from "node:assert/strict";
import { ask, askPerson, council, HailError, send, wait } from "../../../mod.ts";
import { gate, HAIL, Machine, messageIn, ROOT } from "../../support/machine.ts";
import { openQuestions } from "../../support/questions.ts";
import { until, untilGone } from "../../support/waiting.ts";

const LOCAL_QUESTIONS = { human: { transports: ["local"] } };

/** Runs Deno on the checkout's packages, in the machine's own environment. */
function deno(machine: Machine, verb: string, ...args: string[]) {
  const flags = ["--config", `${ROOT}/deno.json`, "--cached-only", "--allow-all"];
  const env = { DENO_DIR: Deno.env.get("DENO_DIR")!, NO_COLOR: "1" };
  return machine.spawn(Deno.execPath(), [verb, ...flags, ...args], { env, limitMs: 300_000 });
}

/** Runs `body` as a program that has imported hail, and returns what it printed, line by line, as data. */
function program(machine: Machine, body: string) {
  const source = `import { ask, askPerson, council, HailError, send, wait } from "${ROOT}/mod.ts";
    const show = (value) => console.log(JSON.stringify(value));
    const failure = (promise) => promise.then(show, (error) => show([error instanceof HailError, error.kind, error.message]));
    ${body}`;
  const run = deno(machine, "run", machine.write("program.js", source));
  const shown = () =>
    run.done.then(({ code, stdout, stderr }) => {
      assert.deepEqual([code, stderr], [0, ""]);
      return stdout.trim().split("\n").map((line) => JSON.parse(line));
    });
  return { ...run, shown };
}

async function answer(machine: Machine, ...how: string[]) {
  const { id } = await until(
    "a question is open",
    async () => machine.has(".hail/running") && (await openQuestions(machine))[0],
    280_000,
  );
  await machine.ok(["human", "answer", String(id), ...how]);
}

Deno.test("the examples of mod.ts and of the manual run", async () => {
  await using machine = new Machine();
  machine.agents(
    { claude: 'cat >>"$HOME/asked"; echo Look at the lock.', codex: "echo Done." },
    LOCAL_QUESTIONS,
  );
  const run = deno(machine, "test", "--doc", `${ROOT}/mod.ts`, `${ROOT}/docs/library.md`);
  const answering = answer(machine, "-c", "yes").then(() => answer(machine, "-c", "yes"));
  const [{ stdout }] = await Promise.all([
    run.done.then((result) => (assert.equal(result.code, 0, result.stdout + result.stderr), result)),
    answering,
  ]);
  for (const line of ["Look at the lock.", "codex: Done.", "completed: Done.", "Deploying.", "5 passed"]) {
    assert.ok(stdout.includes(line), `${line}\n${stdout}`);
  }
  assert.match(machine.read("asked"), /Go ahead/);
});

Deno.test("a program's calls are in the journal, keep its permissions, and leave nothing to wait for", async () => {
  await using machine = new Machine();
  machine.agents({ echo: "cat", broken: "exit 3" });
  machine.write("notes.txt", "the notes");
  const [reply, heard, held, sent, again, ended, permissions] = await program(
    machine,
    `
    let heard = "";
    show(await ask("echo", "one", { thread: "t1", context: ["notes.txt"], onText: (text) => heard += text }));
    show(heard);
    show(await council(["echo", "broken"], "two"));
    const task = await send("echo", "three", { ref: "r" });
    show(task);
    show(await send("echo", "three", { ref: "r" }));
    show(await wait(task.id));
    show(["run", "net", "write"].map((name) => Deno.permissions.querySync({ name }).state));`,
  ).shown();
  assert.deepEqual({ ...reply, reply: "" }, {
    agent: "echo",
    reply: "",
    ok: true,
    outcome: "answered",
    thread: "t1",
  });
  assert.match(reply.reply, /from: user[^]*the notes/);
  assert.equal(heard.trim(), reply.reply);
  assert.deepEqual(held.answers.map(({ agent, ok }) => [agent, ok]), [["echo", true], ["broken", false]]);
  assert.deepEqual(again, { ...sent, reused: true });
  assert.deepEqual([ended.status, messageIn(ended.reply)], ["completed", "three"]);
  assert.deepEqual(permissions, ["granted", "granted", "granted"]);
  assert.equal(machine.kinds().filter((kind) => kind === "ask").length, 4);
});

Deno.test("the guards hold for a program, and an execute runs only with an approval", async () => {
  await using machine = new Machine();
  machine.fake('echo ran >>"$HOME/runs"', {}, { policy: { cli_access: "read" } });
  const [asAgent, unknown, execute] = await program(
    machine,
    `
    await failure(ask("fake", "hi", { env: { HAIL_SELF: "other" } }));
    await failure(ask("fak", "hi"));
    await failure(ask("fake", "Delete the cache", { mode: "execute" }));`,
  ).shown();
  assert.match(asAgent.join(" "), /^true refused .*cli_access is "read"/);
  assert.match(unknown.join(" "), /^true not_found .*Did you mean "fake"/);
  assert.match(execute.join(" "), /^true refused approval \S+ was not given, so nothing ran/);
  assert.deepEqual(machine.lines("runs"), []);
});

Deno.test("an agent ends when its program aborts the call, or is killed", async () => {
  await using machine = new Machine();
  machine.fake(`echo $$ >"$HOME/$HAIL_THREAD.pid"; echo working; ${gate()}`);
  const run = program(
    machine,
    `
    const stop = new AbortController();
    await failure(ask("fake", "hi", { thread: "aborted", signal: stop.signal, onText: () => stop.abort() }));
    await ask("fake", "hi", { thread: "killed" });`,
  );
  const [aborted, killed] = [await machine.pid("aborted"), await machine.pid("killed")];
  await untilGone(aborted);
  run.kill();
  await untilGone(killed);
  assert.match((await run.done).stdout, /^\[true,"interrupted"/);
});

Deno.test("only an answer resolves a question: silence and declining reject", async () => {
  await using machine = new Machine();
  machine.configure(LOCAL_QUESTIONS);
  const run = program(
    machine,
    `
    await failure(askPerson("Silent?", { timeoutSeconds: 1 }));
    await failure(askPerson("Declined?"));
    await failure(askPerson("Typed?", { choices: ["Yes"] }));`,
  );
  await until("the first has ended", () => run.soFar.stdout);
  await answer(machine, "--decline");
  await answer(machine, "--text", "later");
  const [silent, declined, typed] = await run.shown();
  assert.match(silent.join(" "), /^true temporary .*This is not an approval/);
  assert.match(declined.join(" "), /^true refused .*This is not an approval/);
  assert.deepEqual(typed, { text: "later" });
});

Deno.test("a program that is bundled with hail starts the hail on PATH for a task, and never itself", async () => {
  await using machine = new Machine();
  machine.fake("echo Done.");
  Deno.symlinkSync(HAIL, machine.path("tools/hail"));
  const source = machine.write(
    "program.js",
    `import { send, wait } from "${ROOT}/mod.ts";
    Deno.writeTextFileSync("starts", "started\\n", { append: true });
    console.log((await wait((await send("fake", "hi")).id)).reply);`,
  );
  const bundling = ["bundle", "--config", `${ROOT}/deno.json`, "-o", "bundled.js", source];
  const env = { DENO_DIR: Deno.env.get("DENO_DIR")! };
  const bundled = await machine.spawn(Deno.execPath(), bundling, { env }).done;
  assert.equal(bundled.code, 0, bundled.stderr);
  const { stdout, stderr } = await deno(machine, "run", "bundled.js").done;
  assert.equal(stdout, "Done.\n", stderr);
  assert.deepEqual(machine.lines("starts"), ["started"]);
});

Deno.test("a wrong argument is refused by its name, before anything is read", async () => {
  for (
    const [call, reason] of [
      [() => ask("fake", "hi", { mod: "advice" }), /options will not do.*"mod"/],
      [() => ask("fake", "hi", { mode: "advise" }), /options\.mode will not do/],
      [() => send("fake", undefined), /message will not do/],
      [() => council("a,b", "hi"), /agents will not do/],
      [() => wait(7), /id will not do/],
      [() => askPerson("Go?", { timeoutSeconds: NaN }), /options\.timeoutSeconds will not do/],
    ]
  ) {
    await assert.rejects(
      call,
      (error) => error instanceof HailError && error.kind === "usage" && reason.test(error.message),
    );
  }
});
