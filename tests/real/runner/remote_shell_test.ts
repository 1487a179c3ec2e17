import assert from "node:assert/strict";
import { shellQuote } from "../../../src/base/text/shell_quote.ts";
import { installFakeSsh } from "../../support/fake_ssh.ts";
import { Machine, messageIn } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { onLinux, SETSID } from "../../support/system.ts";
import { isAlive } from "../../support/waiting.ts";

const REMOTE = { host: "box" };

Deno.test("login noise never reaches the reply, even without a newline after it", async () => {
  await using machine = new Machine();
  installFakeSsh(machine, `printf 'Welcome {"answer":"no"}'; echo 'Authorized use only' >&2`);
  machine.fake("printf OK", REMOTE);
  assert.equal(await machine.ok(["fake", "x"]), "OK");
  machine.fake("true", REMOTE);
  assert.doesNotMatch(await machine.fails(6, ["fake", "x"], /gave no answer/), /Welcome|Authorized/);
});

for (const shell of ["fish", "tcsh", "zsh", "dash"]) {
  Deno.test(`a message and an awkward path survive ${shell} as the login shell`, needs(shell), async () => {
    await using machine = new Machine();
    installFakeSsh(machine);
    const program = machine.script("it's a\\dir!/agent", 'cat >"$HOME/prompt"; echo OK');
    machine.configure({ agents: { far: { ...REMOTE, command: shellQuote(program) } } });
    const message = `"two" 'lines' with $HOME\n\`id\` \\n and !!`;
    const env = { LOGIN_SHELL: locate(shell)! };
    assert.equal(await machine.ok(["far", message], { env }), "OK");
    assert.equal(messageIn(machine.read("prompt")), message);
    assert.match(
      await machine.ok(["doctor"], { env }),
      /^ok .*it's a\\dir!\/agent on box \[advice: only an instruction\]$/,
    );
    assert.deepEqual(new Set(machine.lines("ssh-commands")), new Set(["exec /bin/sh"]));
  });
}

/** Replaces /bin/sh and the tools on the far side, where `timeout`, `setsid` and Python are missing. */
async function checkFarSide(machine: Machine, shell: string, tools: Record<string, string>) {
  Deno.mkdirSync(machine.path("far-bin"));
  for (const [name, target] of Object.entries(tools)) {
    Deno.symlinkSync(target, machine.path(`far-bin/${name}`));
  }
  installFakeSsh(machine, `PATH=$HOME/far-bin; exec ${shell}`);
  machine.fake("cat >/dev/null; echo OK", REMOTE);
  assert.equal(await machine.ok(["fake", "é'\x01\x7f"]), "OK");
  machine.fake(`trap '' TERM; ${SETSID} sleep 300 & echo $! >"$HOME/child.pid"; wait`, {
    ...REMOTE,
    timeout: 2,
  });
  await machine.fails(75, ["fake", "x"], /timed out after 2 s. Allow more with --timeout.\n/);
  assert.ok(!isAlive(await machine.pid("child")));
}

Deno.test("the far side needs no timeout or setsid, and bash may be its sh", async () => {
  await using machine = new Machine();
  await checkFarSide(machine, "/bin/bash --posix", { cat: "/bin/cat", sleep: "/bin/sleep" });
});

Deno.test("the far side may have BusyBox alone", onLinux(needs("busybox")), async () => {
  await using machine = new Machine();
  const tools = ["sh", "cat", "sleep", "ps", "awk", "grep", "tr"].map((name) => [name, locate("busybox")!]);
  await checkFarSide(machine, "sh", Object.fromEntries(tools));
});

Deno.test("a background process that keeps ssh's stderr open does not hold up the answer", async () => {
  await using machine = new Machine();
  installFakeSsh(machine, `${SETSID} sleep 300 </dev/null >/dev/null & echo $! >"$HOME/master.pid"`);
  machine.fake("echo OK", REMOTE);
  assert.equal(await machine.ok(["fake", "x"]), "OK");
});

Deno.test("a connection dropped before login is tried again, and the agent runs once", async () => {
  await using machine = new Machine();
  installFakeSsh(
    machine,
    `if mkdir "$HOME/once"; then echo 'kex_exchange_identification: Connection closed by remote host' >&2; exit 255; fi`,
  );
  machine.fake('echo x >>"$HOME/runs"; echo OK', REMOTE);
  assert.equal(await machine.ok(["fake", "x"]), "OK");
  assert.deepEqual([machine.lines("ssh-commands").length, machine.lines("runs").length], [2, 1]);
});

Deno.test("hail connects again only where ssh's words prove that nothing ran", async () => {
  const cases: [string, number][] = [
    ["echo 'Connection refused' >&2", 2],
    ["echo 'client_loop: send disconnect: Broken pipe' >&2", 1],
    ["echo 'Read from remote host box: Connection timed out' >&2", 1],
    ["echo partial; echo 'Connection refused' >&2", 1],
  ];
  for (const [words, attempts] of cases) {
    await using machine = new Machine();
    installFakeSsh(machine, `${words}; exit 255`);
    machine.fake("echo OK", REMOTE);
    await machine.fails(75, ["fake", "x"], /ssh box true/);
    assert.equal(machine.lines("ssh-commands").length, attempts, words);
  }
});

Deno.test("an agent that exits 255 like ssh is never run again", async () => {
  await using machine = new Machine();
  installFakeSsh(machine);
  machine.fake('echo x >>"$HOME/runs"; echo "Connection refused" >&2; exit 255', REMOTE);
  await machine.fails(6, ["fake", "x"], /exit code 255/);
  assert.equal(machine.lines("runs").length, 1);
});

Deno.test("a script that is cut off on its way starts nothing", async () => {
  await using machine = new Machine();
  installFakeSsh(machine, "head -c 20000 | /bin/sh; exit 255");
  machine.fake('touch "$HOME/ran"', { ...REMOTE, max_chars: 100_000 });
  await machine.fails(75, ["fake"], /connection to box broke/, { stdin: "x".repeat(50_000) });
  assert.ok(!machine.has("ran"));
});

Deno.test("a signed-out agent fails with where to sign in", async () => {
  await using machine = new Machine();
  installFakeSsh(machine);
  machine.fake("echo 'Not logged in'; exit 1", { ...REMOTE, preset: "claude" });
  const { code, stderr } = await machine.hail(["fake", "x"]);
  assert.equal(code, 4);
  assert.match(stderr, /Sign in to it on box, in an SSH session/);
});

Deno.test("doctor checks its agents at the same time", async () => {
  await using machine = new Machine();
  installFakeSsh(machine, 'until [ "$(wc -l <"$HOME/ssh-commands")" -ge 3 ]; do sleep 0.05; done');
  const agent = { ...REMOTE, command: "cat" };
  machine.configure({ agents: { a: agent, b: agent, c: agent } });
  assert.deepEqual((await machine.json(["doctor"])).map(({ ok }) => ok), [true, true, true]);
});
