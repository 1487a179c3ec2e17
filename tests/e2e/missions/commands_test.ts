import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { gate, Machine } from "../../support/machine.ts";
import { personInProject, startProjectMission } from "../../support/mission_project.ts";
import { startMissions } from "../../support/missions.ts";
import { needs } from "../../support/programs.ts";
import { idOf } from "../../support/questions.ts";
import { openScreen } from "../../support/screen.ts";
import { until } from "../../support/waiting.ts";

Deno.test("the person opens a mission, sees its leases and drift on one screen, and closes it on evidence", async () => {
  await using machine = new Machine();
  machine.fake("echo x >src/fix.c; echo x >stray; echo done");
  const { ok, json, run, fails } = await personInProject(machine);
  assert.match(await ok(), /No mission is active/);
  await fails(2, /--done/, "open", "Fix it");
  await fails(2, /Did you mean "?status/, "statsu");
  const { mission_id } = await json(
    ..."open Fix it --done Parses --allow src --not Rewrite --time-limit 8h --parallel 2".split(" "),
  );
  await fails(7, /still active/, "open", "More", "--done", "x");
  await machine.ok(["fake", "--mission", "x"]);
  const { session_id } = await startMissions(machine)("authorize_session", {
    ...{ mission_id, contract_version: 1, agent_identity: "other\nDrift      none", duration_minutes: 5 },
    ...{ role: "r", contribution: "c", expected_result: "e", criterion_ids: ["dc-1"] },
  });

  const screen = await ok("status");
  for (
    const line of [
      /^Objective +Fix it$/m,
      /^Done when +dc-1 +Parses$/m,
      /^Time +until/m,
      /^Leases +1 of 2/m,
      /fake +stray$/m,
    ]
  ) {
    assert.match(screen, line);
  }
  assert.deepEqual(screen.match(/^Drift.*/gm), ["Drift      in 1 of 1 checked call"]);
  assert.match(await ok("release", session_id), /is released/);

  const early = await run("close", "Done");
  assert.deepEqual([early.code, /dc-1: no evidence/.test(early.stdout)], [1, true]);
  await fails(2, /one of: dc-1/, "close", "Done", "--evidence", "src/fix.c");
  const inSubfolder = (...args: string[]) =>
    machine.ok(["mission", ...args], { cwd: machine.path("project/src") });
  await inSubfolder("next", "Ship it");
  assert.match(await ok("next"), /Ship it/);
  assert.match(
    await inSubfolder("close", "Done", "--evidence", "dc-1=fix.c"),
    /completed[^]*Drift.*\n.*stray$/,
  );
  assert.match(await ok("log"), /mission_opened[^]*drift_checked.*fake +stray\n[^]*mission_completed.*Done$/);
  assert.match(await ok("verify"), /1 contract: all intact/);

  machine.query("UPDATE mission_contracts SET body = replace(body, 'Fix it', 'Break it')");
  const { code, stdout } = await run("verify");
  assert.deepEqual([code, /does not match its hash/.test(stdout)], [1, true]);
});

Deno.test("a withdrawn gate question leaves nothing waiting, and no process", async () => {
  await using machine = new Machine();
  machine.configure({ missions: { gate: "question" }, human: { transports: ["local"] } });
  const { ok, json, fails } = await personInProject(machine);
  await fails(7, /needs the owner/, "next", "--accept", "Ship");
  assert.match(await ok("status"), /Waiting +1 change/);
  const id = await idOf(machine);
  assert.deepEqual([...Deno.readDirSync(machine.path(".hail/running"))], []);
  await machine.ok(["human", "cancel", id]);
  assert.equal((await json("status")).pending_owner_challenges, 0);
});

Deno.test("the owner is shown only the constraint that changes, in words", async () => {
  await using machine = new Machine();
  const { hai, mission } = await startProjectMission(machine);
  await hai("recontract", { ...mission, reason: "r", changes: { constraints: { allowed_paths: [] } } });
  const text = machine.read(globSync(".hai-owner/*.txt", { cwd: machine.home })[0]);
  assert.deepEqual(text.match(/(was|now): .*/g), ['was: ["src"]', "now: the whole project"]);
});

Deno.test(
  "at a terminal the person approves a check by typing, and it must pass to close",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const { run, fails } = await personInProject(machine);
    const open = ["open", "Ship", "--check", `cat built && echo >>"$HOME/runs" && ${gate()}`];
    await fails(1, /needs their answer to a question/, ...open);
    for (
      const [answer, outcome] of [["no", /nothing changed[^]*exit=7/], [
        "yes",
        /Objective +Ship[^]*exit=0/,
      ]] as const
    ) {
      const screen = await openScreen(machine, ["mission", ...open], "cd project;");
      await screen.shows(/cat built[^]*Type yes or no/);
      await screen.press(answer, "Enter");
      await screen.shows(outcome);
    }
    assert.match((await run("close", "Done")).stdout, /still active[^]*cat: built: No such file/);
    machine.write("project/built", "");
    const closing = run("close", "Done");
    await until("the check runs", () => machine.has("runs"));
    await fails(75, /somebody else is running/, "close", "Again");
    machine.write("go", "");
    assert.deepEqual([(await closing).code, machine.lines("runs").length], [0, 1]);
  },
);
