import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { userInfo } from "node:os";
import { Machine, messageIn } from "../../support/machine.ts";
import { ADVISER, ALIAS, KEYS, pin, setUpSage } from "../../support/pinning.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";

const SSHD = needs("sshd", "bwrap");
const KEY = `.ssh/${ALIAS}`;

function bytesOf(machine: Machine, path: string) {
  return Array.from(Deno.readFileSync(machine.path(path)), (byte) => String.fromCharCode(byte)).join("");
}

Deno.test("without --apply only the key is made, and what is printed works when pasted", SSHD, async () => {
  await using machine = new Machine();
  const { far, logins } = await setUpSage(machine);
  const files = () => [far.read(KEYS), machine.read(".ssh/config"), machine.read(machine.configPath)];
  const before = files();
  const printed = await machine.ok(["pin", "sage", "--unsandboxed", "--from", "127.0.0.1"]);
  assert.deepEqual([files(), logins()], [before, 0]);
  assert.equal(Deno.statSync(machine.path(KEY)).mode! & 0o777, 0o600);
  assert.ok(machine.lines(KEY).every((line) => !printed.includes(line)));

  const [line, , block, entry] = printed.split("\n\n").map((part) => `${part.replace(/^.*\n/, "")}\n`);
  assert.match(line, /^restrict,from="127.0.0.1",command="~\/.local\/bin\/hail _pinned sage [^"]+" ecdsa/);
  far.write(KEYS, before[0] + line);
  machine.write(".ssh/config", block + before[1]);
  machine.configure(`${before[2]}\n${entry}`);
  assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");
  assert.doesNotMatch(await pin(machine, "--from", "127.0.0.1"), /wrote/);
});

Deno.test("--apply and --undo keep all other bytes, links and modes, and can be repeated", SSHD, async () => {
  await using machine = new Machine();
  const { far, masters } = await setUpSage(machine);
  const files = [[far, KEYS, 0o400], [machine, ".ssh/config", 0o640]] as const;
  for (const [owner, path, mode] of files) {
    const text = `# caf\xe9\n${owner.read(path).trim()}`.replaceAll("\n", "\r\n");
    const target = owner.write(
      "dot files/real",
      Uint8Array.from(text, (letter) => letter.charCodeAt(0)),
      mode,
    );
    Deno.removeSync(owner.path(path));
    Deno.symlinkSync(target, owner.path(path));
  }
  const contents = () => files.map(([owner, path]) => bytesOf(owner, path));
  const checkKept = () => {
    for (const [owner, path, mode] of files) {
      assert.ok(Deno.lstatSync(owner.path(path)).isSymlink);
      assert.equal(Deno.statSync(owner.path(path)).mode! & 0o777, mode);
      assert.deepEqual(globSync(["dot files/*", ".ssh/*.lock"], { cwd: owner.home }), ["dot files/real"]);
    }
  };
  const [before, agents] = [contents(), machine.read(machine.configPath)];

  assert.equal((await pin(machine)).match(/^wrote/gm)!.length, 4);
  const after = contents();
  assert.ok(after.every((text, i) => text.endsWith(before[i])));
  assert.doesNotMatch(after[1], /[^\r]\n/);
  checkKept();
  assert.ok(!far.has("prompt"), "trying the key asks the agent nothing");
  assert.doesNotMatch(await pin(machine), /wrote/);
  assert.deepEqual(contents(), after);
  assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");
  assert.match(await machine.ok(["doctor", "sage-pinned"]), /^ok .*pinned it to sage/);
  assert.equal((await masters()).length, 1);

  assert.equal((await machine.ok(["pin", "sage", "--undo"])).match(/^removed/gm)!.length, 4);
  assert.deepEqual([contents(), machine.read(machine.configPath).trim()], [before, agents.trim()]);
  assert.deepEqual([globSync(`${KEY}*`, { cwd: machine.home }), await masters()], [[], []]);
  checkKept();
  await machine.fails(5, ["pin", "sage", "--undo"], /no pinned key/);
});

Deno.test("pinning again carries changed settings over, and keeps the person's own", SSHD, async () => {
  await using machine = new Machine();
  const { far, configureSage } = await setUpSage(machine);
  await pin(machine);
  assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");
  assert.deepEqual(globSync("*", { cwd: far.lines("folder")[0] }), []);
  // The same key without its restrictions, as ssh-copy-id would add it.
  far.write(KEYS, far.read(KEYS) + machine.read(`${KEY}.pub`));
  configureSage({ advice_command: "echo Changed." });
  machine.configure(`${machine.read(machine.configPath)}skills = ["review"]\n`);
  await pin(machine);
  assert.equal(far.read(KEYS).split(ALIAS).length, 2);
  assert.equal(await machine.ok(["ask", "--skill", "review", "--mode=advice", "x"]), "Changed.");

  configureSage({ host: "elsewhere" });
  await machine.fails(3, ["pin", "sage"], /still installed on box[^]*--undo/);
  await machine.ok(["remove", "sage"]);
  await machine.ok(["pin", "sage", "--undo"]);
  assert.doesNotMatch(far.read(KEYS), /hail-pin/);
});

Deno.test("agents that are pinned at once all get their lines", SSHD, async () => {
  await using machine = new Machine();
  await setUpSage(machine);
  const names = ["a", "a-b", "c".repeat(32)];
  const agent = (name: string) => [name, { host: "box", command: "act", advice_command: `echo ${name}` }];
  machine.configure({ agents: Object.fromEntries(names.map(agent)) });
  await Promise.all(names.map((name) => machine.ok(["pin", name, "--apply"])));
  await machine.ok(["pin", "a", "--undo"]);
  for (const name of names.slice(1)) {
    assert.equal(await machine.ok([`${name.slice(0, 25)}-pinned`, "x"]), name);
  }
});

Deno.test("the alias has the host's own address, account, jump host and host key", SSHD, async () => {
  await using machine = new Machine();
  const jump = await startSshd(machine);
  const sealed = `GlobalKnownHostsFile /dev/null\nIdentitiesOnly yes\nIdentityAgent none`;
  await using near = new Machine();
  const { far, port, ssh } = await setUpSage(near);
  jump.far.write(KEYS, near.read(".ssh/full.pub"));
  near.write("known hosts", near.read(".ssh/known_hosts").replace("test-host", "behind"));
  near.write("jump hosts", machine.read(".ssh/known_hosts"));
  const account = `HostName 127.0.0.1\nUser ${userInfo().username}\nIdentityFile ${near.path(".ssh/full")}`;
  const write = (route: string) =>
    near.write(
      ".ssh/config",
      `Host box\n${account}\nPort ${port}\n${route}\nHostKeyAlias behind\nUserKnownHostsFile "${
        near.path("known hosts")
      }"
Host jump\n${account}\nPort ${jump.port}\nHostKeyAlias test-host\nUserKnownHostsFile "${
        near.path("jump hosts")
      }"
ProxyCommand none
Host *\nUser nobody\nProxyCommand false\nUserKnownHostsFile /dev/null\n${sealed}\n`,
    );
  for (
    const route of [
      "ProxyJump jump",
      "ProxyCommand sh -c 'test %n = box && exec ssh -W %h:%p jump'",
      "ProxyCommand none",
    ]
  ) {
    write(route);
    await pin(near);
    const before = jump.logins();
    assert.equal((await ssh([ALIAS], { stdin: route }).done).stdout, "Advice.\n");
    assert.equal(messageIn(far.read("prompt")), route);
    assert.equal(jump.logins() - before, route.endsWith("none") ? 0 : 1);
  }
});

for (const shell of ["sh", "fish", "tcsh", "zsh"]) {
  Deno.test(
    `odd characters in settings stay text, to sshd and to ${shell}`,
    needs("sshd", ...shell === "sh" ? [] : [shell]),
    async () => {
      await using machine = new Machine();
      const { far, configureSage, ssh } = await setUpSage(machine);
      const odd = `a "b" 'c' \\" $(touch ran) \`touch ran\` %h !x ~ *,=é\n",command="touch ran`;
      far.script(`${odd}/own`, `printf '%s' "$1" >"$HOME/argument"; ${ADVISER}`);
      machine.write(".config/hail/presets/own.toml", 'args = ["{model}"]\n[advice]\nenforced = true\n');
      configureSage({
        command: undefined,
        advice_command: undefined,
        preset: "own",
        model: odd,
        cwd: `~/${odd}`,
        path: [`~/${odd}`],
      });
      await pin(machine);
      const command =
        /^restrict,command="([\w ~/.%=-]+)" \S+ \S+ hail-pin-sage$/.exec(far.lines(KEYS)[0])![1];
      const run = shell === "sh"
        ? ssh([ALIAS], { stdin: "x" })
        : far.spawn(shell, ["-c", command], { stdin: "x" });
      assert.equal((await run.done).stdout, "Advice.\n");
      assert.deepEqual([far.read("argument"), far.read("folder")], [odd, `${far.path(odd)}\n`]);
      assert.deepEqual(globSync("**/ran", { cwd: far.home }), []);
    },
  );
}

Deno.test("what cannot be pinned safely is refused before a key is made", SSHD, async () => {
  await using machine = new Machine();
  const { logins } = await setUpSage(machine);
  const secret = "sk-0123456789abcdefghij";
  const cases: [object, number, RegExp][] = [
    [{ command: "act" }, 7, /only an instruction.*sandbox = true if it runs on Linux, or advice_command/],
    [{ preset: "agy" }, 7, /add sandbox = true if it runs on Linux\./],
    [{ preset: "openclaw" }, 7, /add advice_agent_id/],
    [{ preset: "claude", forced_command: true }, 2, /pinned key already/],
    [
      { command: "act", advice_command: `KEY=${secret} advise` },
      3,
      /advice_command of sage seems to hold a secret/,
    ],
    [{ command: "act", advice_command: "x".repeat(9000) }, 3, /Move the longest into a script/],
  ];
  for (const [settings, code, reason] of cases) {
    machine.configure({ agents: { sage: { host: "box", ...settings } } });
    assert.ok(!(await machine.fails(code, ["pin", "sage", "--apply"], reason)).includes(secret));
  }
  const sage = { host: "box", preset: "claude" };
  machine.configure({ agents: { sage, "sage-pinned": sage } });
  await machine.fails(3, ["pin", "sage"], /sage-pinned is taken/);
  machine.configure({ agents: { sage } });
  await machine.fails(2, ["pin", "sage", "--from", '*",command="sh'], /--from takes addresses/);
  await machine.fails(5, ["pin", "sag"], /Did you mean/);
  for (const env of [{ HAIL_SELF: "other" }, { CLAUDECODE: "1" }] as Record<string, string>[]) {
    for (const flags of [[], ["--apply"], ["--undo"]]) {
      await machine.fails(7, ["pin", "sage", ...flags], /only the person/, { env });
    }
  }
  assert.deepEqual([machine.has(KEY), logins()], [false, 0]);
});

Deno.test("a failure half-way says what was done, and the next run goes on", SSHD, async () => {
  await using machine = new Machine();
  const { far } = await setUpSage(machine);
  const [keys, config, agents] = [
    far.read(KEYS),
    machine.read(".ssh/config"),
    machine.read(machine.configPath),
  ];
  async function failsAfter(lines: number, reason: RegExp, ...flags: string[]) {
    const { code, stdout, stderr } = await machine.hail(["pin", "sage", "--apply", ...flags]);
    assert.notEqual(code, 0);
    assert.match(stderr, reason);
    assert.match(stderr, /hail pin sage --undo/);
    assert.equal(stdout.split("\n").length - 1, lines, stdout);
    assert.equal(machine.read(machine.configPath), agents);
  }
  for (
    const [path, reason] of [[".local/bin/hail", /has no hail.*hail deploy box/], [
      "tools/advise",
      /advise is not/,
    ]] as const
  ) {
    Deno.renameSync(far.path(path), far.path("away"));
    await failsAfter(1, reason);
    Deno.renameSync(far.path("away"), far.path(path));
  }
  far.script("mv", 'echo "No space left on device" >&2; exit 1');
  await failsAfter(1, /No space left on device. It is unchanged/);
  Deno.removeSync(far.path("tools/mv"));
  assert.deepEqual([far.read(KEYS), machine.read(".ssh/config")], [keys, config]);
  assert.deepEqual(globSync(".ssh/*hail*", { cwd: far.home }), []);

  await failsAfter(3, /refuses the new key. Check --from/, "--from", "!127.0.0.1");
  await pin(machine);
  assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");
});

Deno.test("a server that lets clients set any variable is refused", SSHD, async () => {
  await using machine = new Machine();
  const { far } = await setUpSage(machine, { server: "AcceptEnv *" });
  const { code, stderr } = await machine.hail(["pin", "sage", "--apply"]);
  assert.equal(code, 7, stderr);
  assert.match(stderr, /lets a client set BASH_ENV.*AcceptEnv/);
  assert.doesNotMatch(far.read(KEYS), /hail-pin/);
});

Deno.test(
  "a server without ECDSA gets an Ed25519 key, unless the alias would inherit one",
  SSHD,
  async () => {
    await using machine = new Machine();
    const { configure } = await setUpSage(machine, { server: "PubkeyAcceptedAlgorithms ssh-ed25519" });
    assert.match((await machine.hail(["pin", "sage", "--apply"])).stderr, /pin with --ed25519/);
    await machine.ok(["pin", "sage", "--undo"]);
    configure(`Match host 127.0.0.1\nIdentityFile ${machine.path(".ssh/full")}`);
    await machine.fails(3, ["pin", "sage", "--ed25519"], /another key of the same type/);
    configure();
    await pin(machine, "--ed25519");
    assert.equal(await machine.ok(["sage-pinned", "x"]), "Advice.");
  },
);

Deno.test("an agent on this machine is pinned for another machine to ask", SSHD, async () => {
  await using holder = new Machine();
  const { far: server, port } = await startSshd(holder);
  // Only the person's own shell has it on PATH.
  server.script("own tools/advise", ADVISER);
  server.configure({ agents: { sage: { command: "act", advice_command: "advise" } } });
  const env = { PATH: `${server.path("own tools")}:${server.env.PATH}` };
  const [keys, agents] = [server.read(KEYS), server.read(server.configPath)];
  const printed = await server.ok(["pin", "sage", "--apply"], { env });
  assert.deepEqual([server.has(".ssh/config"), server.read(server.configPath)], [false, agents]);

  const [block, entry] = printed.split("\n\n").slice(2);
  const key = holder.write(KEY, server.read(KEY), 0o600);
  const corrected = block.replace(/HostName .*/, `HostName 127.0.0.1\nPort ${port}`).replace(`~/${KEY}`, key);
  holder.write(".ssh/config", `${corrected}\n${holder.read(".ssh/config")}`);
  holder.configure(entry);
  assert.equal(await holder.ok(["sage-pinned", "x"]), "Advice.");
  await server.ok(["pin", "sage", "--undo"]);
  assert.equal(server.read(KEYS), keys);
});

Deno.test("the key's path may hold what an SSH config gives a meaning", SSHD, async () => {
  await using machine = new Machine();
  await setUpSage(machine);
  const env = { HOME: `${machine.root}/a "100%d" \\ #home` };
  Deno.symlinkSync(machine.home, env.HOME);
  await machine.ok(["pin", "sage", "--apply"], { env });
  assert.doesNotMatch(await machine.ok(["pin", "sage", "--apply"], { env }), /wrote/);
  assert.equal(await machine.ok(["sage-pinned", "x"], { env }), "Advice.");
});
