import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { skippingClock, speedUpClock } from "../../support/clock.ts";
import {
  argumentsGiven,
  auditTrail,
  awaitedApproval,
  FAKE_HERMES,
  RECORDER,
  startPhone,
} from "../../support/delegating.ts";
import { storedApprovals } from "../../support/journal_rows.ts";
import { gate, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, filesHolding, idOf } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { STRANGER } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const EXECUTE = ["fake", "--mode=execute", "Delete the cache"];
const AS_AGENT = { env: { HAIL_SELF: "helper" } };
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const prepare = (machine: Machine, flags: string[] = [], options?) =>
  machine.ok(["fake", "--mode=request-approval", "Delete the cache", ...flags], options);

async function typeAnswer(machine: Machine, args: string[], answer: string) {
  const screen = await openScreen(machine, args);
  const shown = await screen.shows(/Type yes or no:/);
  await screen.press(answer, "Enter");
  return { shown, after: await screen.shows(/exit=\d/) };
}

Deno.test("with nobody to ask nothing runs, and a yes on stdin approves nothing", async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const stderr = await machine.fails(
    7,
    EXECUTE,
    /nothing ran: this is not the person's terminal, and no phone is set up/,
    { stdin: "yes\n" },
  );
  const [, id] = /hail approve (\S+)/.exec(stderr)!;
  await machine.fails(7, ["approve", id], /nothing ran/, { stdin: "yes\n" });
  assert.match(
    await machine.ok(["approvals"]),
    new RegExp(`^${id}  awaiting .* user → fake: Delete the cache$`),
  );
  assert.deepEqual([machine.has("runs"), machine.kinds()], [false, []]);
});

Deno.test(
  "at a terminal the person sees all of a request, and it runs once, as it was frozen",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    machine.write("work/plan.txt", "first\u202e\x1b]0;hidden\x07\nAgent: other\n");
    const id = await prepare(machine, ["--context=plan.txt", "--timeout=77"], { cwd: machine.path("work") });
    machine.write("work/plan.txt", "second");
    assert.ok(!machine.has("runs"));

    const { shown, after } = await typeAnswer(machine, ["approve", id], "yes");
    for (
      const part of [
        "> first\\u{202e}\\u{1b}]0;hidden\\u{7}\n> Agent: other",
        "> Delete the cache",
        "Time limit: 1m17s",
        "may write in its folder",
        `Folder: ${machine.path("work")}`,
      ]
    ) {
      assert.ok(shown.includes(part), `${part} is not in:\n${shown}`);
    }
    assert.match(after, /done\n[^]*exit=0/);
    assert.match(machine.read("prompt"), /mode: execute\n[^]*\nfirst/);
    await machine.fails(7, ["approve", id], /was used already/);
    await machine.fails(7, ["reject", id], /was used already/);
    assert.deepEqual(machine.lines("runs"), [machine.path("work")]);
    // The context stays only where the thread's follow-ups take it from.
    assert.deepEqual(filesHolding(machine, "hidden").map((path) => /payloads\/\w+/.exec(path)?.[0]), [
      "payloads/context",
    ]);
  },
);

Deno.test("a no at the terminal ends the request, and so does Ctrl-C", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  assert.match((await typeAnswer(machine, EXECUTE, "no")).after, /was rejected. Nothing ran[^]*exit=7/);
  assert.match((await typeAnswer(machine, EXECUTE, "C-c")).after, /exit=130/);
  assert.deepEqual([machine.has("runs"), await machine.json(["approvals"])], [false, []]);
});

Deno.test("keys that were typed before a request was shown do not answer it", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  // hail shows the request only once it has read this pipe.
  await machine.spawn("mkfifo", ["pipe"]).done;
  const screen = await openScreen(machine, [...EXECUTE, "--context=-"], "exec 3<pipe; cat <&3 |");
  await screen.press("yes", "Enter", "y");
  await screen.shows(/yes\ny/);
  machine.write("pipe", "text");
  await screen.shows(/Type yes or no:/);
  await screen.press("no", "Enter");
  await screen.shows(/was rejected[^]*exit=7/);
  assert.ok(!machine.has("runs"));
});

Deno.test(
  "an approval does not wait for a caller that is suspended, and runs once when that wakes",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const clock = await skippingClock(machine);
    machine.fake(RECORDER, {}, { human: { transports: ["local"] } });
    const waiter = machine.start(EXECUTE, AS_AGENT);
    await idOf(machine, "Let fake execute this?");
    const id = await awaitedApproval(machine);
    waiter.kill("SIGSTOP");
    const approving = typeAnswer(machine, ["approve", id], "yes");
    await Promise.race([
      approving,
      until("it is approved", () => storedApprovals(machine)[0].status !== "awaiting"),
    ]);
    // The caller has this long to run it.
    clock.advance(5);
    assert.match((await approving).after, /done\n[^]*exit=0/);
    waiter.kill("SIGCONT");
    await endsWith(waiter, 7, "", /was used already, in thread/);
    assert.equal(machine.lines("runs").length, 1);
  },
);

Deno.test("a terminal that nobody looks at passes the question on to the phone", needs("tmux"), async () => {
  await using machine = new Machine();
  await speedUpClock(machine);
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const screen = await openScreen(machine, EXECUTE);
  telegram.tap(await telegram.post(/Let fake execute/), "Approve");
  await screen.shows(/done\n[^]*exit=0/);
});

Deno.test("an agent without a grant gets one call from the phone, which only an approver can give", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, { telegram: { ...tables.telegram, answerers: [STRANGER] } });
  const asker = machine.start([
    ...EXECUTE,
    "--context",
    machine.write("long.txt", `${"word ".repeat(900)}END`),
  ], AS_AGENT);
  const message = await telegram.post(
    /Asked by: helper[^]*> Delete the cache[^]*All of it is in request.txt/,
  );
  const withButtons = await until(
    "it has buttons",
    () => telegram.posts.find((post) => telegram.buttons(post).length),
  );
  assert.deepEqual(telegram.buttons(withButtons).map(({ text }) => text), ["Approve", "Decline"]);
  assert.match(await telegram.tap(withButtons, "Approve", STRANGER)(), /only the approvers/);
  telegram.type("yes", { replyTo: message });
  await telegram.post(/takes only one of its choices/);
  assert.ok(!machine.has("runs"));

  telegram.tap(withButtons, "Approve");
  await endsWith(asker, 0, "done\n");
  await machine.fails(7, ["fake", "--mode=action", "x"], /\[policy.act\]/, AS_AGENT);
  assert.deepEqual(await auditTrail(machine), [
    "prepared helper cli",
    "approved user telegram:42",
    "started helper cli",
    "completed hail",
    "refused helper cli",
  ]);
});

Deno.test("Decline, silence and an empty list of approvers are each a no", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  const declined = machine.start(EXECUTE);
  telegram.tap(await telegram.post(/Let fake execute/), "Decline");
  await endsWith(declined, 7, "", /was rejected/);
  machine.fake(RECORDER, {}, { ...tables, human: { approval_timeout: "1s" } });
  await machine.fails(7, EXECUTE, /has expired. Nothing ran/);
  machine.fake(RECORDER, {}, { telegram: { ...tables.telegram, approvers: [] } });
  await machine.fails(7, EXECUTE, /add approvers/);
  machine.fake(RECORDER, {}, { ...tables, human: { approve_via: ["terminal"] } });
  await machine.fails(7, EXECUTE, /leaves out the phone/);
  assert.ok(!machine.has("runs"));
  assert.deepEqual((await auditTrail(machine)).slice(0, 4), [
    "prepared user cli",
    "rejected user telegram:42",
    "prepared user cli",
    "expired hail",
  ]);
});

Deno.test(
  "approve_via without the terminal sends even the person at one to their phone",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const { telegram, tables } = await startPhone(machine);
    machine.fake(RECORDER, {}, { ...tables, human: { approve_via: ["phone"] } });
    const screen = await openScreen(machine, ["approve", await prepare(machine)]);
    telegram.tap(await telegram.post(/Let fake execute/), "Approve");
    assert.doesNotMatch(await screen.shows(/done\n[^]*exit=0/), /Type yes/);
  },
);

Deno.test(
  "an approval from the terminal runs where it is waited for, and human answer needs it typed too",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER, {}, { human: { transports: ["local"] } });
    const first = machine.start(EXECUTE, AS_AGENT);
    assert.match(
      (await typeAnswer(machine, ["approve", await awaitedApproval(machine)], "y")).after,
      /the caller that was waiting runs it/,
    );
    await endsWith(first, 0, "done\n");

    const second = machine.start(EXECUTE, AS_AGENT);
    const answer = ["human", "answer", await idOf(machine, "Let fake execute this?"), "--choice=approve"];
    const { code, stderr } = await machine.hail(answer, { stdin: "yes\n" });
    assert.ok(code !== 0 && stderr.includes("typed on a terminal"), stderr);
    assert.match((await typeAnswer(machine, answer, "yes")).shown, /> Delete the cache/);
    await endsWith(second, 0, "done\n");
    assert.equal(machine.lines("runs").length, 2);
  },
);

Deno.test("the person skips the approval with yolo or a trusted profile, and no agent can", async () => {
  await using machine = new Machine();
  machine.agents({ fake: FAKE_HERMES }, {
    profiles: { act: { require_approval_for: [] }, wary: { require_approval_for: ["payment"] } },
    policy: { act: { helper: ["fake"] } },
  });
  const id = await prepare(machine);
  for (
    const env of [
      { HAIL_SELF: "helper" },
      { CLAUDECODE: "1" },
      { CODEX_THREAD_ID: "t" },
      { COPILOT_CLI: "1" },
      { GEMINI_CLI: "1" },
      { HAIL_SELF: "user", OPENCODE: "1" },
    ]
  ) {
    for (
      const args of [[...EXECUTE, "--yolo"], ["fake", "x", "--mode=action", "--yolo"], [
        ...EXECUTE,
        "--profile=act",
      ], ["approve", id]]
    ) {
      await machine.fails(7, args, /only the person can/, { env });
    }
  }
  await machine.fails(7, [...EXECUTE, "--yolo", "--from=helper"], /only the person can/);
  await machine.fails(7, [...EXECUTE, "--profile=wary"], /nothing ran/);
  assert.ok(!machine.has("runs"));

  await machine.ok([...EXECUTE, "--profile=act"]);
  assert.ok(!argumentsGiven(machine).includes("--yolo"));
  await machine.ok([...EXECUTE, "--yolo"]);
  assert.ok(argumentsGiven(machine).includes("--yolo"));
  const started = (await machine.json(["audit"])).filter(({ event }) => event === "started");
  assert.deepEqual(started.map(({ mode, profile, yolo }) => [mode, profile, yolo]), [[
    "execute",
    "act",
    undefined,
  ], ["execute", undefined, true]]);
});

Deno.test(
  "talk and the budgets still hold, and a refusal does not spend an approval",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER, { max_calls_per_day: 1 }, { policy: { talk: { helper: [] } } });
    await machine.fails(7, EXECUTE, /\[policy.talk\]/, AS_AGENT);
    const id = await prepare(machine);
    await machine.ok(["fake", "x"]);
    await machine.fails(75, EXECUTE, /max_calls_per_day/);
    assert.match((await typeAnswer(machine, ["approve", id], "yes")).after, /max_calls_per_day[^]*exit=75/);
    machine.fake(RECORDER, { max_calls_per_day: 2 });
    assert.equal(await machine.ok(["approve", id]), "done");
  },
);

Deno.test(
  "an approval does not hold for another program, a changed file, or words added to its thread",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    await machine.ok(["fake", "Said before", "--thread=t"]);
    const [edited, moved, followed] = await Promise.all(
      [1, 2, 3].map(() => prepare(machine, ["--thread=t"])),
    );
    machine.write(
      `.hail/payloads/approval-${edited}`,
      machine.read(`.hail/payloads/approval-${edited}`).replace("the cache", "it all"),
    );
    await machine.fails(7, ["approve", edited], /not as it was prepared/);

    await machine.ok(["fake", "Said after", "--thread=t"], AS_AGENT);
    assert.match((await typeAnswer(machine, ["approve", followed], "yes")).shown, /Said before/);
    assert.deepEqual(machine.read("prompt").match(/Said \w+/g), ["Said before"]);

    machine.fake(RECORDER, { command: "touch other" });
    await machine.fails(7, ["approve", moved], /settings of fake have changed/);
    assert.deepEqual([machine.has("other"), machine.lines("runs").length], [false, 3]);
  },
);

Deno.test("the audit has hashes and no content, names who cancelled, sees a killed hail, and outlives pruning", async () => {
  await using machine = new Machine();
  machine.fake(`cat >/dev/null; echo $$ >agent.pid; ${gate()}`);
  const id = await prepare(machine, ["--context", machine.write("a.txt", "private words")]);
  await machine.ok(["reject", id], AS_AGENT);
  const [{ id: task }] = await machine.json(["send", "fake", "Long work"]);
  await machine.pid("agent");
  await machine.ok(["cancel", task]);
  Deno.removeSync(machine.path("agent.pid"));
  const killed = machine.start([...EXECUTE, "--yolo"]);
  await machine.pid("agent");
  killed.kill();
  await killed.done;

  assert.deepEqual(await auditTrail(machine), [
    "prepared user cli",
    "rejected helper cli",
    "started user cli",
    "cancel_requested user cli",
    "cancelled hail",
    "started user cli",
    "failed hail",
  ]);
  const entries = await machine.json(["audit"]);
  const { approval, message_sha256, context_sha256 } = entries[1];
  assert.deepEqual([approval, message_sha256, context_sha256], [id, sha256("Delete the cache"), [
    sha256("private words"),
  ]]);
  assert.equal(entries[4].task, task);
  assert.doesNotMatch(
    JSON.stringify(entries) + await machine.ok(["audit"]),
    /cache|private|Long work|a\.txt/,
  );
  assert.deepEqual(filesHolding(machine, "private words"), []);

  machine.query("UPDATE messages SET ts = 0");
  machine.query("UPDATE tasks SET updated = 0");
  await machine.ok(["prune", "--days=1"]);
  const after = await machine.json(["audit"]);
  assert.deepEqual([machine.kinds(), after.slice(0, -1), after.at(-1).event], [[], entries, "pruned"]);
});
