import assert from "node:assert/strict";
import { Machine } from "./support/machine.ts";
import { needs } from "./support/programs.ts";
import { REAL_AGENTS, setUpRealAgent } from "./support/real_agents.ts";
import { openScreen } from "./support/screen.ts";
import { startSshd } from "./support/sshd.ts";
import { isAlive, until } from "./support/waiting.ts";

const MESSAGE = `--- it's "6 × 7", $HOME \`id\`\nsecond line`;

for (const name of ["claude", "codex", "hermes"] as const) {
  Deno.test(
    `real ${name} answers with no agents file, and in advice mode with another model`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const { requests } = setUpRealAgent(
        name,
        machine,
        () => ({ text: "It is 42.\nSurely.", reasoning: "Let me think." }),
      );
      assert.equal(await machine.ok([name, MESSAGE, "--thread", "t1"]), "It is 42.\nSurely.");
      assert.ok(requests[0].userText.includes(`\n---\n${MESSAGE}`));

      assert.equal(
        await machine.ok([name, "Why?", "--thread=t1", "--mode=advice", "--model=other-model"]),
        "It is 42.\nSurely.",
      );
      const { model, userText, tools } = requests.at(-1)!;
      assert.equal(model, "other-model");
      assert.ok(userText.includes(`[${name}] It is 42.`));
      // Codex keeps its shell, inside a read-only sandbox.
      assert.equal(tools.includes(REAL_AGENTS[name].shell("").tool), name === "codex");
    },
  );

  Deno.test(`real ${name} answers through a real sshd`, needs(name, "sshd"), async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    const { requests } = setUpRealAgent(name, far, () => ({ text: "From afar." }));
    await machine.ok(["add", name, "--preset", name, "--host", "box"]);
    assert.match(await machine.ok(["doctor"]), /^ok /);
    assert.equal(requests.length, 0);
    assert.equal(await machine.ok([name, MESSAGE]), "From afar.");
    assert.ok(requests[0].userText.includes(`\n---\n${MESSAGE}`));
  });

  Deno.test(`real ${name} at a rate limit exits 75`, needs(name), async () => {
    await using machine = new Machine();
    setUpRealAgent(name, machine, () => ({ status: 429, message: "slow down" }));
    await machine.fails(75, [name, "x"], /usage limit.*429/);
  });

  Deno.test(`interrupting real ${name} ends the command that it is running`, needs(name), async () => {
    await using machine = new Machine();
    // Its own pid would mean nothing outside a sandbox's process namespace.
    const marker = `${machine.root}/sleeper`;
    Deno.symlinkSync("/bin/sleep", marker);
    setUpRealAgent(
      name,
      machine,
      ({ toolResults }) => toolResults.length ? { hang: true } : REAL_AGENTS[name].shell(`${marker} 300`),
    );
    machine.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["Bash"] } }));
    const hail = machine.start([name, "x"]);
    const find = async () => Number((await machine.spawn("pgrep", ["-f", `^${marker}`]).done).stdout);
    const sleeper = await until("the command runs", find, 60_000);
    hail.kill("SIGINT");
    assert.equal((await hail.done).code, 130);
    assert.ok(!isAlive(sleeper));
  });
}

Deno.test("real Claude Code answers through a pinned key", needs("claude", "sshd"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine);
  const { requests } = setUpRealAgent("claude", far, () => ({ text: "Pinned advice." }));
  far.script("pinned-command", "cd && exec claude -p --tools Read");
  machine.configure({ agents: { advisor: { preset: "claude", host: "pinned", forced_command: true } } });
  assert.match(await machine.ok(["doctor"]), /^ok /);
  assert.equal(await machine.ok(["advisor", MESSAGE]), "Pinned advice.");
  assert.deepEqual(requests.map(({ tools }) => ["Read", "Bash"].filter((tool) => tools.includes(tool))), [[
    "Read",
  ]]);
});

Deno.test(
  "real Claude Code's text shows while the model is still writing",
  needs("claude", "tmux"),
  async () => {
    await using machine = new Machine();
    const seen = Promise.withResolvers<void>();
    async function* text() {
      yield "The first half";
      await seen.promise;
      yield " and the second.";
    }
    setUpRealAgent("claude", machine, () => ({ text: text() }));
    const screen = await openScreen(machine, ["claude", "x"]);
    await screen.shows(/^The first half/);
    seen.resolve();
    assert.match(await screen.shows(/exit=/), /^The first half and the second. *\nhail: thread/);
  },
);
