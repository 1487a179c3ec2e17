import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { loseConversations } from "../../support/journal_rows.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import type { Step } from "../../support/model_server.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { needs } from "../../support/programs.ts";
import { endsWith } from "../../support/questions.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { startTelegram } from "../../support/telegram/fake.ts";

const cwd = "~/project";
const written = (host: Machine) => globSync("by-*", { cwd: host.path("project") }).sort();

/** Sets up the agent with a model that writes a file with its tool, and another with its shell, in every call. */
function tryWrites(name, host: Machine) {
  host.write("project/file", "");
  const { write, shell } = REAL_AGENTS[name];
  const steps: Step[] = [
    write(host.path("project/by-tool"), "x"),
    shell("touch by-shell"),
    { text: "Done." },
  ];
  let turn = 0;
  return setUpRealAgent(name, host, () => steps[turn++ % steps.length]);
}

const STOCK = {
  claude: { denied: /denied: Write, Bash\b/, edits: ["by-shell", "by-tool"] },
  codex: { denied: /denied: apply_patch, shell\b/, edits: ["by-shell", "by-tool"] },
  copilot: { denied: /denied: create, bash\b/, edits: ["by-tool"] },
  gemini: { denied: /denied: write_file, run_shell_command\b/, edits: ["by-tool"] },
};

for (const [name, { denied, edits }] of Object.entries(STOCK)) {
  Deno.test(
    `real ${name} is denied its writes and the caller is told, until permissions = "edit", which holds in a resumed session`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const { requests } = tryWrites(name, machine);
      const ask = (settings: object) => {
        machine.configure({ agents: { peer: { preset: name, cwd, ...settings } } });
        return machine.hail(["peer", "x", "--thread=t1"]);
      };
      const refused = await ask({});
      assert.deepEqual([refused.code, refused.stdout, written(machine)], [4, "Done.\n", []], refused.stderr);
      assert.match(refused.stderr, denied);
      assert.match(refused.stderr, /--permissions edit/);

      const { code, stderr } = await ask({ permissions: "edit" });
      const hasShell = edits.includes("by-shell");
      assert.deepEqual([code, written(machine)], [hasShell ? 0 : 4, edits], stderr);
      assert.equal(/denied/.test(stderr), !hasShell, stderr);

      const earlier = requests.at(-1)!.toolResults.length;
      for (const file of edits) Deno.removeSync(machine.path(`project/${file}`));
      await ask({ permissions: "edit" });
      assert.deepEqual([written(machine), requests.at(-1)!.toolResults.length], [edits, earlier + 2]);
    },
  );
}

for (const name of ["claude", "codex"]) {
  Deno.test(`an approved execute makes real ${name} write, with its stock config`, needs(name), async () => {
    await using machine = new Machine();
    const { requests } = tryWrites(name, machine);
    const { question, telegram } = await withPhone(machine, { preset: name, cwd });
    const hail = machine.start(["peer", "x", "--mode=execute"]);
    const message = await question();
    assert.equal(requests.length, 0);
    telegram.tap(message, "Approve");
    await endsWith(hail, 0, "Done.\n");
    assert.deepEqual(written(machine), ["by-shell", "by-tool"]);
  });
}

Deno.test("an execute never gets less than the user's own config gives", async () => {
  await using machine = new Machine();
  const printer = 'echo "$@" >"$HOME/arguments"';
  machine.agents({ claude: [printer, { preset: "claude" }], codex: [printer, { preset: "codex" }] });
  const isHeldToEdits = async (agent: string) => {
    await machine.hail([agent, "x", "--mode=execute", "--yolo"]);
    return /acceptEdits|workspace-write/.test(machine.read("arguments"));
  };
  machine.write(".codex/config.toml", '[profiles.wild]\nsandbox_mode = "danger-full-access"\n');
  assert.deepEqual([await isHeldToEdits("claude"), await isHeldToEdits("codex")], [true, true]);
  machine.write(".codex/config.toml", 'sandbox_mode = "danger-full-access"\n');
  machine.write(".claude/settings.json", '{"permissions": {"defaultMode": "bypassPermissions"}}');
  assert.deepEqual([await isHeldToEdits("claude"), await isHeldToEdits("codex")], [false, false]);
  assert.equal(machine.read("arguments"), "app-server --listen stdio://\n");
});

for (const where of ["locally", "over SSH"]) {
  Deno.test(
    `real Claude Code ${where} is allowed one write and denied another from Telegram`,
    needs("claude", "sshd"),
    async () => {
      await using machine = new Machine();
      const host = where === "locally" ? machine : (await startSshd(machine)).far;
      host.write("project/file", "");
      const write = (name: string) =>
        REAL_AGENTS.claude.write(host.path(`project/${name}`), `in ${name} é\n`);
      const { requests } = setUpRealAgent("claude", host, inTurn(write("by-yes"), write("by-no")));
      const peer = { preset: "claude", cwd, permissions: "ask", ...(host !== machine && { host: "box" }) };
      const { answer } = await withPhone(machine, peer);

      const message = `it's "6 × 7" \\n $HOME\n.\n\nend`;
      const hail = machine.start(["peer", message, "--thread=t1"]);
      assert.match(await answer(/Allow/), /Write[^]*project\/by-yes[^]*in by-yes é/);
      assert.match(await answer(/Decline/), /project\/by-no/);
      await endsWith(hail, 0, "Done.\n", /denied: Write\b/);
      assert.deepEqual([written(host), host.read("project/by-yes")], [["by-yes"], "in by-yes é\n"]);
      assert.ok(requests[0].userText.includes(`\n---\n${message}`));
      assert.match(requests[2].toolResults[1], /did not allow/);
      assert.ok(!host.has("project/.claude/settings.local.json"));

      assert.equal(await machine.ok(["peer", "And?", "--thread=t1"]), "Done.");
      loseConversations(machine);
      const again = machine.start(["peer", "Again", "--thread=t1"]);
      for (const _ of [1, 2]) await answer(/Decline/);
      await endsWith(again, 0, "Done.\n");
    },
  );
}

Deno.test("real Claude Code stops at --max-turns", needs("claude"), async () => {
  await using machine = new Machine();
  const { requests } = tryWrites("claude", machine);
  machine.configure({ agents: { peer: { preset: "claude", cwd } } });
  const { code, stderr } = await machine.hail(["peer", "x", "--max-turns=1"]);
  assert.deepEqual([code, requests.length], [4, 1], stderr);
  assert.match(stderr, /reached its limit on turns/);
});

Deno.test("real Gemini over ACP may edit in its folder, and nothing more", needs("gemini"), async () => {
  await using machine = new Machine();
  tryWrites("gemini", machine);
  const command = "gemini --acp --skip-trust";
  machine.configure({ agents: { peer: { preset: "acp", command, cwd, permissions: "edit" } } });
  await endsWith(machine.start(["peer", "x"]), 4, "Done.\n", /denied: touch by-shell/);
  assert.deepEqual(written(machine), ["by-tool"]);
});

Deno.test("a prompt that real OpenCode rejects by itself is reported", needs("opencode"), async () => {
  await using machine = new Machine();
  machine.write("project/file", "");
  setUpRealAgent("opencode", machine, inTurn(REAL_AGENTS.opencode.write(machine.path("outside"), "x")));
  machine.configure({ agents: { peer: { preset: "opencode", cwd } } });
  assert.match((await machine.hail(["peer", "x"])).stderr, /denied: write\b/);
  assert.ok(!machine.has("outside"));
});

Deno.test(
  "in real Codex's sandbox, a question gets its answer, or an error that names the way out",
  needs("codex"),
  async () => {
    await using machine = new Machine();
    const { telegram, table } = await startTelegram(machine);
    const cmd = `${HAIL} human ask -t Sandboxed -c Yes,No`;
    const { requests } = setUpRealAgent(
      "codex",
      machine,
      inTurn({ tool: "exec_command", input: { cmd, yield_time_ms: 30_000 } }),
    );
    machine.configure({ telegram: table });
    await machine.ok(["daemon", "start"]);
    await endsWith(machine.start(["codex", "x"]), 4, "Done.\n", /denied: shell/);
    assert.match(requests.at(-1)!.toolResults[0], /Codex's sandbox .* hail install codex/);
    // Its working folder holds hail's, which it may therefore write. It still may not open a socket.
    const asking = machine.ok(["codex", "x", "--permissions=edit"]);
    telegram.tap(await telegram.post(/Sandboxed/), "No");
    await asking;
    assert.match(requests.at(-1)!.toolResults[0], /exited with code 0[^]*^No$/m);
  },
);
