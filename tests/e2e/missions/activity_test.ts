import assert from "node:assert/strict";
import { events, has, startProject } from "../../support/contracts.ts";
import { Machine } from "../../support/machine.ts";

const PATHS = ["drift", "stop", "constraints.allowed_paths"];
const CAPABILITIES = ["drift", "stop", "constraints.capabilities"];
const IN_SCOPE = ["in_scope", "continue", null];
const doing = (action: string) => ({ trace_events: [{ action }] });

async function startWork(machine: Machine, constraints: object, leaseTerms?: object) {
  const project = startProject(machine);
  await project.open(constraints, { non_goals: ["New syntax"] });
  const { session_id } = await project.lease(leaseTerms);
  async function expect(
    activity: object,
    [classification, required_action, clause]: unknown[],
    tool = "check_activity",
  ) {
    const result = await project.hai(tool, {
      session_id,
      activity_step: "edit",
      criterion_id: "dc-1",
      ...activity,
    });
    return has({ ...result, activity }, { ok: true, classification, required_action, clause });
  }
  return expect;
}

Deno.test("each rule classifies a step, and wins over the rules after it", async () => {
  await using machine = new Machine();
  const expect = await startWork(machine, { allowed_paths: ["src"] });
  const rules: [object, unknown[]][] = [
    [{}, IN_SCOPE],
    [{ declares_blocker: true }, ["blocker", "pause", "done_criteria.blocked"]],
    [{ activity_step: "add NEW\n syntax" }, ["park_candidate", "park", "non_goals"]],
    [{ criterion_id: "docs" }, ["drift", "request_recontract", "session.criterion_ids"]],
    [{ criterion_id: "other" }, ["drift", "stop", "done_criteria.scope"]],
    [{ criterion_id: null }, ["unclear", "pause", "done_criteria.reference_required"]],
    [{ activity_step: " " }, ["unclear", "pause", null]],
    [doing(" PUSH"), CAPABILITIES],
    [{ affected_paths: ["README"] }, PATHS],
  ];
  const activity = {};
  for (const [fault, verdict] of rules) {
    Object.assign(activity, fault);
    for (const tool of ["check_activity", "drift_check"]) await expect(activity, verdict, tool);
  }
  const echoed = { activity_kind: "plan", evidence: { note: 1 } };
  has(await expect({ declares_blocker: "true", ...echoed }, IN_SCOPE), echoed);
  assert.equal(events(machine, "activity_checked").length, 19);
});

Deno.test("paths are judged by whole names, and by where their links lead", async () => {
  await using machine = new Machine();
  const expect = await startWork(machine, { allowed_paths: ["./src/", "docs/guide.md"] });
  Deno.symlinkSync(machine.home, machine.path("project/src/out"));
  Deno.symlinkSync("loop", machine.path("project/src/loop"));
  for (
    const path of [
      "src",
      "src/new/a.c",
      "docs/../src/a",
      "~/project/src/a",
      machine.path("project/docs/guide.md"),
    ]
  ) {
    await expect({ affected_paths: [path] }, IN_SCOPE);
  }
  for (const path of ["src2/a", "docs", "../src", "src/out/a", "src/loop", "src/a\0", "/etc/hosts"]) {
    await expect({ affected_paths: ["src/a", path] }, PATHS);
  }
});

Deno.test("the prefix . allows the whole project, and a mission without a folder allows no path", async () => {
  for (
    const [constraints, verdict] of [[{ allowed_paths: ["."] }, IN_SCOPE], [{ project_path: null }, PATHS]]
  ) {
    await using machine = new Machine();
    const expect = await startWork(machine, constraints);
    await expect({ affected_paths: ["README"] }, verdict as unknown[]);
  }
});

Deno.test("an action needs its capability, whether it is a word or a command line", async () => {
  await using machine = new Machine();
  const capabilities = ["read", "push", "git commit"];
  const expect = await startWork(machine, { capabilities: [...capabilities, "write"] }, { capabilities });
  const allowed = ["read", "push", "git push origin main", "git commit", "git log --grep commit", "ls -rf"];
  const forbidden = [
    "write",
    "Edit",
    "commit",
    "deploy",
    "delete",
    "secrets",
    "force_push",
    "rm_rf",
    "force-push",
    "rm -fr x",
    "rm x",
    "git push -f",
    "git push origin +main",
    "make && git -C sub commit -m x",
  ];
  for (const action of allowed) await expect(doing(action), IN_SCOPE);
  for (const action of forbidden) await expect(doing(action), CAPABILITIES);
});

Deno.test("git push is a push, and its record holds neither the step nor a secret", async () => {
  await using machine = new Machine();
  const expect = await startWork(machine, {});
  await expect(
    { ...doing("git push https://me:hunter2@example.test/x"), activity_step: "private words" },
    CAPABILITIES,
  );
  const [event] = events(machine, "activity_checked");
  has(event, {
    trace_actions: ["git push https://me:[redacted]@example.test/x"],
    activity_step_present: true,
  });
  assert.doesNotMatch(JSON.stringify(event), /private words/);
});
