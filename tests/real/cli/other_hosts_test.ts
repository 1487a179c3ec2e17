import assert from "node:assert/strict";
import { shellWords } from "../../../src/base/text/shell_quote.ts";
import { fakeClaude } from "../../support/fake_claude.ts";
import { freePort } from "../../support/free_port.ts";
import { runInProcess } from "../../support/in_process.ts";
import { gate, HAIL, jsonLines, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { isAlive, until } from "../../support/waiting.ts";

const deploy = (far: Machine, program = HAIL) => far.script(".local/bin/hail", `exec "${program}" "$@"`);
const at = (host: string, more = {}) => ({ command: "true", host, ...more });

/** The near side in process, which saves a start of hail for each command. */
const inProcess = (near: Machine) => (args: string[], options = {}) => runInProcess(near, args, options);

Deno.test(
  "--on runs a command there, as the same caller, with text, exit codes and Ctrl-C intact",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far } = await startSshd(near);
    const hail = inProcess(near);
    deploy(far);
    near.configure({ agents: { vps: at("box"), locked: at("pinned", { forced_command: true }) } });
    // There, an agent has a command's name, and agents may do anything.
    far.agents({ slow: `echo $$ >"$HOME/slow.pid"; echo Begun; ${gate()}`, tasks: 'touch "$HOME/asked"' }, {
      policy: { cli_access: "all" },
    });
    const [{ id, thread }] = await far.json(["send", "slow", "Take your time"]);
    const agent = await far.pid("slow");

    const text = `it's $(touch "$HOME/ran") \`id\` !! \\ "é"\n--json`;
    assert.equal((await hail(["note", thread, "--on", "box", "--", text])).code, 0);
    assert.equal((await hail(["note", "--on=box", thread, "-"], { input: "From stdin" })).code, 0);
    const notes = jsonLines((await hail(["log", "-n2", "--json", "--on", "box"])).stdout);
    assert.deepEqual(notes.map(({ text }) => text), [text, "From stdin"]);
    assert.match((await hail(["tasks", "--on", "box"])).stdout, new RegExp(`^${id} +Take your time`));
    assert.match((await hail(["search", "stdin", "--on", "box"])).stdout, new RegExp(thread));
    assert.ok(!far.has("ran") && !far.has("asked"));

    const tail = near.start(["tail", id, "--on", "box"]);
    await until("the text arrives while the task runs", () => tail.soFar.stdout.includes("Begun"));
    tail.kill("SIGINT");
    assert.equal((await tail.done).code, 130);
    const waited = await hail(["wait", id, "--timeout", "0.1", "--on", "box"]);
    assert.equal(waited.code, 75);
    assert.match(waited.stderr, new RegExp(`hail wait ${id} --on box\n`));

    const asAgent = { env: { HAIL_SELF: "helper", HAIL_MODE: "action", HAIL_THREAD: "t", HAIL_HOP: "1" } };
    for (
      const [args, options, code, reason] of [
        [["cancel", id, "--on", "box"], asAgent, 7, /on its own machine may not end/],
        [["usage", "--on", "box"], asAgent, 7, /costs are for the person/],
        [["tasks", "--on", "unlisted"], asAgent, 7, /only for the host of an agent/],
        [["tasks", "--on", "pinned"], {}, 2, /is pinned/],
        [["tasks", "--on=-oProxyCommand=x"], {}, 2, /is no host/],
        [["approve", "a-00000000", "--on", "box"], {}, 2, /--on is not a flag/],
        [["_on"], { input: '{"args":["add","x"],"variables":{}}' }, 2, /cannot be run from another machine/],
      ] as const
    ) {
      const result = await hail([...args], options);
      assert.match(result.stderr, reason);
      assert.equal(result.code, code);
    }
    assert.ok(isAlive(agent));
    assert.match((await hail(["cancel", id, "--on", "box"])).stdout, /cancelled/);
    far.write("go", "");
    const retried = await hail(["retry", id, "--json", "--on", "box"]);
    assert.equal(await far.ok(["wait", jsonLines(retried.stdout)[0].id]), "Begun");

    // Whatever answers there, its escapes do not reach this side.
    const hello = JSON.stringify({ hello: { home: "h", program: "hail" } });
    const frame = JSON.stringify({ stdout: "a\x1b]0;title\x07b\n", stderr: "c\x1b[2Jd\n" });
    far.script(".local/bin/hail", `printf '%s\\n' '${hello}' '${frame}'; exit 4`);
    const { code, stdout, stderr } = await hail(["log", "--on", "box"]);
    assert.deepEqual([code, stdout, stderr], [4, "ab\n", "cd\n"]);
    assert.equal(
      (await hail(["diff", id, "--on", "box"])).stdout,
      "a\x1b]0;title\x07b\n",
      "a piped patch is exact",
    );
  },
);

Deno.test(
  "--everywhere reads each host once, and names those that are down, silent or without this hail",
  needs("sshd", "released_hail"),
  async () => {
    await using near = new Machine();
    using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const client = `Host down\n Port ${freePort()}\nHost silent\n Port ${silent.addr.port}
Host alias\n IdentityFile ${near.path(".ssh/full")}`;
    const { far } = await startSshd(near, { client });
    const hail = inProcess(near);
    const configure = (...hosts: string[]) => {
      const agents = Object.fromEntries(
        hosts.map((host) => [host, at(host, { forced_command: host === "pinned" })]),
      );
      near.configure({
        agents: { ...agents, here: { preset: "claude", bin: near.script("here", fakeClaude()) } },
      });
    };
    configure("box");
    assert.match((await hail(["recap", "--everywhere"])).stdout, /box has no hail[^]*hail deploy box/);
    deploy(far, locate("released_hail")!);
    const older = await hail(["tasks", "--on", "box"]);
    assert.match(older.stderr, /the hail on box is older than this one\. Run: hail deploy box/);
    assert.equal(older.code, 6);

    deploy(far);
    far.agents({ there: [fakeClaude({ cents: 50 }), { preset: "claude" }] });
    const finish = async (machine: Machine, agent: string) => {
      const [{ id }] = await machine.json(["send", agent, `Work ${agent}`]);
      await machine.ok(["wait", id]);
      return id;
    };
    const [own, other] = await Promise.all([finish(near, "here"), finish(far, "there")]);
    far.start(["human", "ask", "-t", "Deploy?", "-c", "yes=Yes", "--transport", "local"]);
    await until("the question is open", () => far.query("SELECT 1 FROM questions").length);

    const tasks = jsonLines((await hail(["tasks", "--everywhere", "--json"])).stdout);
    assert.deepEqual(tasks.map(({ id, on }) => [id, on]), [[own, undefined], [other, "box"]]);
    assert.match((await hail(shellWords(tasks[1].next)!.slice(1))).stdout, /Reply 1/);
    configure("box", "alias");
    assert.match((await hail(["usage", "--everywhere"])).stdout, /Everywhere: 2 calls, cost \$0\.75\n$/);

    configure("box", "down", "silent", "pinned");
    far.script("pinned-command", 'touch "$HOME/asked"');
    const { code, stdout } = await hail(["recap", "--everywhere"]);
    assert.equal(code, 0);
    for (
      const row of [
        /^Since .* · \$0\.75\n/,
        /question: Deploy\?\s+ssh -t box \S*hail human answer [\da-f]{12}\n/,
        new RegExp(`Work here .*hail status ${own}\n`),
        new RegExp(`Work there .*hail status ${other} --on box\n`),
        /Not reached \(2\)\n/,
        /down is unreachable[^]*hail recap --on down\n/,
        /silent did not answer within 5 s\.\s+hail recap --on silent\n/,
      ]
    ) assert.match(stdout, row);
    assert.ok(!far.has("asked"));
  },
);
