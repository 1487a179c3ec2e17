import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { HAIL, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { until, untilGone } from "../../support/waiting.ts";

const ADVICE = ["boxed", "x", "--mode=advice"];

/** Configures the agent `boxed`, on the machine itself or behind a real sshd. Returns where it runs. */
async function place(machine: Machine, where: string, body: string, settings = {}) {
  const host = where === "over SSH" ? (await startSshd(machine)).far : machine;
  const command = host.script("boxed", body);
  machine.configure({
    agents: { boxed: { command, sandbox: true, ...(host !== machine && { host: "box" }), ...settings } },
  });
  return host;
}

for (const where of ["locally", "over SSH"]) {
  Deno.test(
    `in the sandbox ${where}, advice writes only its own state, and sees no journal or key`,
    needs("bwrap", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = await place(
        machine,
        where,
        `cat >"$HOME/it's state/prompt"; cd; cat readable; touch written "$TMPDIR/scratch" && echo wrote
      [ -e "$TMPDIR/scratch" ] || echo "no scratch space"
      mount -o remount,rw "$(findmnt -n -o TARGET -T "$HOME")" && touch remounted
      cat .ssh/key keys/key .hail/kept; ls -A .hail; :`,
        { sandbox_writable: ["~/it's state/"] },
      );
      host.write("readable", "Readable.\n");
      host.write(".hail/kept", "JOURNAL\n");
      host.write(".ssh/key", "KEY\n");
      assert.equal(await machine.ok(ADVICE), "Readable.");
      assert.deepEqual(globSync(["written", "remounted", "../tmp/scratch"], { cwd: host.home }), []);
      assert.match(host.read("it's state/prompt"), /You cannot consult other agents in this call/);
      assert.doesNotMatch(host.read("it's state/prompt"), /To consult/);
      assert.equal((await machine.json(["doctor"]))[0].advice, "enforced");

      assert.match(await machine.ok(["boxed", "x"]), /^Readable.\nwrote\nKEY\nJOURNAL/);
      assert.match(host.read("it's state/prompt"), /To consult/);
    },
  );

  Deno.test(`interrupting a sandboxed agent ${where} leaves no process`, needs("bwrap", "sshd"), async () => {
    await using machine = new Machine();
    const host = await place(machine, where, 'setsid env -i "$HOME/sleeper" 300 & wait');
    Deno.symlinkSync("/bin/sleep", host.path("sleeper"));
    const hail = machine.start(ADVICE);
    const find = async () =>
      Number((await host.spawn("pgrep", ["-f", `^${host.path("sleeper")}`]).done).stdout);
    const sleeper = await until("the command runs", find);
    hail.kill("SIGINT");
    assert.equal((await hail.done).code, 130);
    await untilGone(sleeper);
  });
}

Deno.test(
  "the sandbox hides a journal, keys and an SSH agent that are somewhere else",
  needs("bwrap"),
  async () => {
    await using machine = new Machine();
    await place(
      machine,
      "locally",
      `cd; ls -A state keys; [ -S agent.sock ] && echo socket; "${HAIL}" log; echo "exit $?"`,
    );
    machine.write("keys/id", "KEY");
    Deno.symlinkSync("keys", machine.path(".ssh"));
    using _socket = Deno.listen({ transport: "unix", path: machine.path("agent.sock") });
    const env = { HAIL_HOME: "state", SSH_AUTH_SOCK: machine.path("agent.sock") };
    assert.match(await machine.ok(ADVICE, { env }), /^keys:\n\nstate:\nexit [1-9]/);
  },
);

Deno.test(
  "without a working bwrap, a sandboxed agent gives no advice, and doctor says why",
  needs("bwrap"),
  async () => {
    await using machine = new Machine();
    await place(machine, "locally", 'echo >"$HOME/ran"; echo Hello');

    const env = { PATH: machine.path("tools") };
    await machine.fails(6, ADVICE, /its sandbox needs bwrap there. Install the bubblewrap package/, {
      env,
    });
    assert.match((await machine.hail(["doctor"], { env })).stdout, /^FAIL boxed .*needs bwrap/);
    machine.script("uname", "echo Darwin");
    await machine.fails(6, ADVICE, /its sandbox needs Linux, and it runs on macOS/, { env });

    machine.script("bwrap", `exec ${locate("bwrap")} --userns 99 "$@"`);
    await machine.fails(6, ADVICE, /bwrap cannot make a sandbox there.*bwrap: /);
    assert.ok(!machine.has("ran"));
  },
);
