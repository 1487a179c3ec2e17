import assert from "node:assert/strict";
import { events, has, refused, startProject } from "../../support/contracts.ts";
import { startPhone } from "../../support/delegating.ts";
import { gate, Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { openQuestions } from "../../support/questions.ts";
import { until, untilGone } from "../../support/waiting.ts";

const ON_LAPTOP = { project_id: "parser", device_id: "laptop" };
const SLEEPERS = 'setsid sleep 300 & echo $! > "$HOME/stray.pid"; echo $$ > "$HOME/check.pid"; sleep 300';

const checking = (...checks: string[]) => ({
  done_criteria: checks.map((check) => ({ description: "it passes", check })),
});

/** Gives the owner a phone. A call passed to the result must wait for their tap, and is then made again. */
async function startOwner(machine: Machine, missions = {}) {
  const { telegram, tables } = await startPhone(machine);
  machine.configure({ ...tables, missions });
  const seen = new Set();
  return async (call: () => Promise<unknown>, shows: string[] = []) => {
    const { question_id } = refused(await call(), "owner_gate_required", { status: "pending_owner_answer" });
    const post = await until(
      "the owner is asked",
      () => telegram.posts.find((post) => !seen.has(post) && telegram.buttons(post).length),
    );
    seen.add(post);
    for (const text of shows) assert.ok(post.text.includes(text), `${text} is not in ${post.text}`);
    telegram.tap(post, "Approve");
    await until(
      "the tap counts",
      async () => !(await openQuestions(machine)).some(({ id }) => id === question_id),
    );
    has(await call(), { ok: true });
  };
}

Deno.test("an approved check stands in for evidence, and a failing one keeps the mission active", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine);
  const { hai, open, prove, current, root } = startProject(machine);
  const build =
    'test -f built || { seq 5000; echo "bot:${HAIL_TELEGRAM_TOKEN-unset} password=hunter2" >&2; exit 3; }';
  const terms = {
    ...checking("test -f src/main.c", build),
    owner_ack: true,
    reason: "trust me",
    objective: "Fix it. ".repeat(300),
  };
  await approved(() => open({}, terms), ["test -f built", "password=[redacted]", root]);

  const withToken = startMissions(machine, { HAIL_TELEGRAM_TOKEN: "withheld" });
  const failed = has(await withToken("proof", { ...current, outcome_summary: "done", evidence: {} }), {
    ok: true,
    status: "incomplete",
    missing_criteria: [],
  });
  assert.deepEqual(Object.keys(failed.verified_criteria), ["dc-1"]);
  const { output } = has(failed.failed_checks[0], { criterion_id: "dc-2", exit_code: 3, timed_out: false });
  assert.match(output, /^….*5000\nbot:unset password=\[redacted\]$/s);
  assert.equal(output.length, 2000);
  assert.equal(events(machine, "mission_checks_failed").length, 1);
  has(await prove({ "dc-2": "src/main.c" }), { status: "incomplete" });

  machine.write("project/built", "");
  const done = await hai("close_mission", { ...current, closure: "completed", outcome_summary: "done" });
  has(has(done, { status: "completed" }).verified_criteria, { "dc-2": { check: build, exit_code: 0 } });
});

Deno.test("a check that times out leaves no process", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine, { check_timeout: 1 });
  const { open, prove } = startProject(machine);
  await approved(() => open({}, checking(SLEEPERS)));
  has((await prove()).failed_checks[0], { exit_code: null, timed_out: true });
  await untilGone(await machine.pid("check"), await machine.pid("stray"));
});

Deno.test("cancelling the call ends its check, and completes nothing", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine);
  const { hai, open, lease, current } = startProject(machine);
  await approved(() => open({}, checking(SLEEPERS)));
  const requestId = hai.server.startCall("hai_proof", { ...current, outcome_summary: "done", evidence: {} });
  const pids = [await machine.pid("check"), await machine.pid("stray")];
  hai.server.post({ method: "notifications/cancelled", params: { requestId } });
  await untilGone(...pids);
  has(await lease(), { status: "granted" });
});

Deno.test("any recontract around a check needs a question, and one made while it runs stops the completion", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine);
  const { open, change, prove } = startProject(machine);
  await open();
  await approved(() => change(checking(`touch "$HOME/started"; ${gate()}`)), ["started"]);
  await approved(() => change({ artifact: "two patches" }), ["started", "two patches"]);
  const proof = prove();
  await until("the check has started", () => machine.has("started"));
  await approved(() => change({ done_criteria: [{ description: "by hand" }] }));
  machine.write("go", "");
  refused(await proof, "contract_version_mismatch", { current_version: 4 });
});

Deno.test("a check runs only in the folder that the owner saw, and never for a caller asked for advice", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine);
  const { open, prove, change, current, root } = startProject(machine);
  await approved(() => open({ project_path: "project" }, checking('pwd -P >> "$HOME/ran"; false')), [
    root,
  ]);
  const proof = { ...current, outcome_summary: "done", evidence: {} };
  const adviser = startMissions(machine, { HAIL_SELF: "helper", HAIL_MODE: "advice" });
  refused(await adviser("proof", proof), "check_not_allowed");

  Deno.renameSync(root, `${root}.old`);
  Deno.symlinkSync(machine.home, root);
  refused(await prove(), "check_not_allowed");
  Deno.removeSync(root);
  Deno.renameSync(`${root}.old`, root);

  // As an import leaves it.
  machine.query("UPDATE mission_contracts SET check_roots = '[]'");
  refused(await prove(), "check_not_allowed");
  assert.deepEqual(machine.lines("ran"), []);
  await approved(() => change({ artifact: "two patches" }));
  has(await prove(), { status: "incomplete" });
  assert.deepEqual(machine.lines("ran"), [root]);
});

Deno.test("a new folder for a project with checks needs a question, whatever the mode", async () => {
  await using machine = new Machine();
  const approved = await startOwner(machine);
  const { open, bind, prove } = startProject(machine);
  await approved(() => open(ON_LAPTOP, checking("test -f only-here")));
  machine.write("copy/only-here", "");
  await approved(() => bind("laptop", "copy"), ["only-here", machine.path("copy")]);
  has(await prove({}, { device_id: "laptop" }), { status: "completed" });
});

Deno.test("where no question can reach the owner, a contract with a check does not open", async () => {
  await using machine = new Machine();
  const { open } = startProject(machine);
  refused(await open({}, { ...checking("true"), owner_ack: true, reason: "x" }), "owner_channel_unavailable");
  assert.deepEqual(machine.query("SELECT id FROM missions"), []);
});
