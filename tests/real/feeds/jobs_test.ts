import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import type { Script } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { setUpRealAgent, startOpenClawGateway } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

const script: Script = ({ userText }) => ({
  text: userText.includes("QUIET") ? "[SILENT]" : "All 3 backups are fine.",
});

async function run(host: Machine, program: string, ...args: string[]) {
  const { code, stdout, stderr } = await host.spawn(program, args, { limitMs: 240_000 }).done;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

Deno.test(
  "jobs that Hermes created and ran appear, locally and over SSH",
  needs("hermes", "sshd"),
  async () => {
    await using near = new Machine();
    const { far, logins } = await startSshd(near);
    const model = setUpRealAgent("hermes", far, script);
    far.script(".hermes/scripts/disk.sh", "echo 'the disk is full' >&2; exit 3");
    const jobs = [
      ["0 3 * * *", "Check the backups. Answer like this:\n\n## Response\n\nan example", "--name", "Backups"],
      ["every 2h", "QUIET unless it is down", "--name", "Watch"],
      ["every 3h", "--name", "Disk", "--script", "disk.sh", "--no-agent"],
    ];
    for (const args of jobs) await run(far, "hermes", "cron", "create", ...args);
    // One tick runs all that are due, where `cron run` would start Hermes once for each.
    const store = ".hermes/cron/jobs.json";
    far.write(store, far.read(store).replace(/(?<="next_run_at": ")[^"]+/g, new Date().toISOString()));
    await run(far, "hermes", "cron", "tick");
    const requests = model.requests.length;

    near.configure({ agents: { hermes: { preset: "hermes", host: "box", ssh_reuse: false } } });
    far.configure({ agents: { hermes: { preset: "hermes" } } });
    for (const machine of [far, near]) {
      const listed = (await machine.json(["jobs"])).sort((a, b) => a.name.localeCompare(b.name));
      assert.deepEqual(listed.map(({ name, schedule, last_status }) => [name, schedule, last_status]), [
        ["Backups", "0 3 * * *", "ok"],
        ["Disk", "every 180m", "error"],
        ["Watch", "every 120m", "ok"],
      ]);
      assert.match(listed[0].next_run, /T03:00:00Z$/);
      const [backups, disk, ...rest] = (await machine.json(["inbox"]))
        .sort((a, b) => a.job_name.localeCompare(b.job_name));
      assert.deepEqual([backups.preview, backups.job, rest], ["All 3 backups are fine.", listed[0].id, []]);
      assert.deepEqual([disk.preview, disk.failed], [
        "Script exited with code 3 stderr: the disk is full",
        true,
      ]);
      assert.match(
        await machine.ok(["inbox", "read", "hermes", backups.id]),
        /Check the backups[^]*are fine\.$/,
      );
      assert.deepEqual((await machine.json(["inbox"])).map(({ id }) => id), [disk.id]);
      assert.deepEqual(machine.kinds(), []);
    }
    assert.equal(logins(), 4, "one connection for each command");
    assert.equal(model.requests.length, requests);
  },
);

Deno.test(
  "jobs that OpenClaw created and ran appear, without its built-in ones",
  needs("openclaw"),
  async () => {
    await using machine = new Machine();
    const model = setUpRealAgent("openclaw", machine, script);
    await startOpenClawGateway(machine);
    for (const [name, message] of [["Backups", "Check the backups"], ["Watch", "QUIET unless it is down"]]) {
      const when = name === "Watch" ? ["--every", "2h"] : ["--cron", "0 3 1 1 *", "--tz", "Europe/Paris"];
      const what = ["--name", name, "--agent", "main", "--message", message, "--no-deliver", "--json"];
      const { id } = JSON.parse(await run(machine, "openclaw", "cron", "add", ...when, ...what));
      await run(machine, "openclaw", "cron", "run", id, "--wait");
    }
    const requests = model.requests.length;

    machine.configure({ agents: { claw: { preset: "openclaw" } } });
    assert.partialDeepStrictEqual(await machine.json(["jobs"]), [
      { name: "Watch", schedule: "every 2h", last_status: "ok" },
      { name: "Backups", schedule: "0 3 1 1 * Europe/Paris", last_status: "ok" },
    ]);
    const [item, ...rest] = await machine.json(["inbox"]);
    assert.deepEqual([item.job_name, item.preview, rest], ["Backups", "All 3 backups are fine.", []]);
    assert.match(await machine.ok(["inbox", "read", "claw", item.id]), /---\nAll 3 backups are fine\.$/);
    assert.equal(model.requests.length, requests);
  },
);
