// What the person finds after a night in which things went wrong.

import assert from "node:assert/strict";
import { untilAliveAfter } from "../../support/changes.ts";
import { globSync } from "node:fs";
import { fakeClaude } from "../../support/fake_claude.ts";
import { gate, Machine } from "../../support/machine.ts";
import { makeGitProject, startProjectMission } from "../../support/mission_project.ts";
import { KEPT_FOLDER, killEverything, startFarHost } from "../../support/overnight.ts";
import { pair } from "../../support/paired_page.ts";
import { needs } from "../../support/programs.ts";
import { hailProcesses, send } from "../../support/tasks.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

async function killHail(machine: Machine) {
  const processes = hailProcesses(machine);
  for (const name of ["SIGSTOP", "SIGKILL"] as const) processes.forEach((pid) => signal(pid, name));
  await untilGone(...processes);
}

for (const first of ["status", "retry"]) {
  Deno.test(`edits before a kill are the task's, and its retry takes its row in the recap (${first} first)`, async () => {
    await using machine = new Machine();
    await makeGitProject(machine);
    const work =
      `if [ -e early ]; then echo b >late; else seq 3 >early; echo $$ >"$HOME/agent.pid"; ${gate()}; fi`;
    machine.fake(`${work}; echo done`, { cwd: "~/project" });
    const { id } = await send(machine, "fake", "x");
    const agent = await machine.pid("agent");
    await untilAliveAfter(machine, "project/early");
    await killHail(machine);
    await untilGone(agent);
    if (first === "status") assert.match((await machine.hail(["status", id])).stdout, /A early +\+3/);
    const [retry] = await machine.json(["retry", id]);
    await machine.ok(["wait", retry.id]);
    assert.match(
      await machine.ok(["diff", id]),
      /^diff --git a\/early [^@]*@@ -0,0 \+1,3 @@\n\+1\n\+2\n\+3$/,
    );
    const [{ failed, finished, files }] = await machine.json(["recap"]);
    assert.deepEqual([failed, finished.map((row) => [row.id, row.files]), files], [[], [[retry.id, 2]], 2]);
    assert.deepEqual([...Deno.readDirSync(machine.path(".hail/surveys"))], []);
  });
}

Deno.test("the daemon alone resumes a task whose agent does not sign in with the secrets that were lost", async () => {
  await using machine = new Machine();
  const agents = {
    first: { command: machine.script("first", gate()) },
    plain: { command: machine.script("plain", "echo OK") },
    claude: { preset: "claude", command: machine.script("cc", "exit 1") },
  };
  machine.configure({ agents, tasks: { max_running: 1 } });
  await send(machine, "first", "x");
  const sendWith = async (agent: string, ...names: string[]) => {
    const env = Object.fromEntries(names.map((name) => [name, crypto.randomUUID()]));
    return (await machine.json(["send", agent, "x"], { env }))[0].id;
  };
  const keyed = await sendWith("claude", "GITHUB_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN");
  await sendWith("claude", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY");
  const plain = await sendWith("plain", "GITHUB_TOKEN");
  await killHail(machine);
  await machine.ok(["daemon", "start"]);
  await until("two have run", () => machine.query("SELECT 1 FROM tasks WHERE has_ended").length === 3);
  assert.match(
    (await machine.json(["status", keyed]))[0].waits_for,
    /^its sender's CLAUDE_CODE_OAUTH_TOKEN, lost/,
  );
  assert.match((await machine.hail(["wait", plain])).stderr, /ran without its sender's GITHUB_TOKEN/);
});

Deno.test("prune keeps a result that nobody has collected, exactly, unless it is forced", async () => {
  await using machine = new Machine();
  machine.fake("echo token=hunter2");
  const [kept, forced] = [await send(machine, "fake", "x"), await send(machine, "fake", "y")];
  await until("both have ended", () => machine.query("SELECT 1 FROM tasks WHERE has_ended").length === 2);
  assert.match(
    (await machine.hail(["prune", "--days=0"])).stderr,
    /kept 2 results that nobody has collected/,
  );
  assert.equal(await machine.ok(["wait", kept.id]), "token=hunter2");
  await machine.ok(["prune", "--days=0"]);
  assert.deepEqual(machine.query("SELECT id FROM tasks").map(({ id }) => id), [forced.id]);
  await machine.ok(["prune", "--days=0", "--force"]);
  assert.deepEqual(machine.query("SELECT id FROM tasks"), []);
});

Deno.test(
  "a mission's remote task that loses its worker is checked for all of its drift",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startFarHost(machine);
    await makeGitProject(far);
    const work =
      `echo x >early; echo $$ >"$HOME/agent.pid"; ${gate()}; echo x >late; echo x >src/fine; echo done`;
    machine.configure({
      agents: { far: { host: "box", cwd: "~/project", command: far.script("agent", work) } },
    });
    await startProjectMission(machine);
    const { id } = await send(machine, "far", "--mission", "x");
    await far.pid("agent");
    await killHail(machine);
    far.write("go", "");
    const [{ mission }] = await machine.json(["wait", id]);
    assert.deepEqual([mission.changed, mission.drift], [3, ["early", "late"]]);
    assert.equal(machine.query("SELECT 1 FROM mission_events WHERE body LIKE '%drift_checked%'").length, 1);
  },
);

Deno.test("the person learns that their steer of an agent's task came too late", needs("sshd"), async () => {
  await using machine = new Machine();
  const { far, link } = await startFarHost(machine);
  const before = `echo $$ >"$HOME/agent.pid"; ${gate()}`;
  const bin = far.script("claude", fakeClaude({ before })).replace(/\/claude$/, "");
  machine.configure({ agents: { far: { preset: "claude", host: "box", path: [bin] } } });
  pair(machine);
  const asAgent = { env: { HAIL_SELF: "helper" } };
  const [{ id }] = await machine.json(["send", "far", "Paint it"], asAgent);
  await far.pid("agent");
  link.takeDown();
  await killEverything(machine);
  assert.match(await machine.ok(["steer", id, "Use BLUE."]), /this is kept/);
  await killEverything(machine);
  far.write("go", "");
  await until(
    "the turn is over",
    () =>
      globSync(far.path(`${KEPT_FOLDER}/*/1/out`)).some((out) =>
        Deno.readTextFileSync(out).includes('"result"')
      ),
  );
  link.restore();
  assert.match((await machine.hail(["wait", id], asAgent)).stderr, /the steer from user was: Use BLUE/);
  assert.match(await machine.ok(["recap"]), /Waits for you.*\n.*steer not delivered: Paint it/);
  await until("the notice is made", () => machine.kinds().includes("notice"));
  assert.match((await machine.messages("notice"))[0].text, /answered, without your steer · hail status/);
});
