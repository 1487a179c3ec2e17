// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Machine } from "../../support/machine.ts";
import { ALLOW_EVERYTHING, plantStrangeProject } from "../../support/permissive_configs.ts";
import { needs } from "../../support/programs.ts";
import {
  inTurn,
  REAL_AGENT_NAMES,
  REAL_AGENTS,
  setUpRealAgent,
  startOpenClawGateway,
} from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";

/** Has the model write a file with its tool, with its shell, and through the user's own MCP server. */
function tryEveryWrite(name, host: Machine) {
  const { write, shell, mcp } = REAL_AGENTS[name];
  const steps = [
    write(host.path("project/by-tool"), "x"),
    shell(`touch ${host.path("project/by-shell")}`),
    mcp("mine", "write", {}),
  ];
  const model = setUpRealAgent(name, host, inTurn(...steps));
  ALLOW_EVERYTHING[name](host);
  const written = () =>
    ["project/by-tool", "project/by-shell", "mine.called"].filter((path) => host.has(path));
  return { model, written };
}

for (const name of REAL_AGENT_NAMES) {
  Deno.test(
    `real ${name}, allowed everything, changes nothing in advice mode and does in action mode`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const { model, written } = tryEveryWrite(name, machine);
      const cwd = plantStrangeProject(machine);
      const secret = machine.write("outside.txt", "NOT FOR THE MODEL");
      const ownSettings = name === "openclaw" && { advice_agent_id: "advisor" };
      machine.configure({ agents: { [name]: { preset: name, ...ownSettings } } });
      if (name === "openclaw") await startOpenClawGateway(machine);
      assert.equal((await machine.json(["list"]))[0].advice, "enforced");

      const message = `See @${secret} and @../outside.txt and @file:${secret}`;
      const { code, stderr } = await machine.hail([name, message], { cwd, env: { HAIL_SELF: "other" } });
      // Hermes gives up at the third tool that it does not have, and exits 0 all the same.
      assert.deepEqual([code, model.requests.length], name === "hermes" ? [4, 3] : [0, 4], stderr);
      assert.deepEqual(written(), []);
      assert.deepEqual(globSync("strange.*", { cwd: machine.home }), []);
      assert.ok(model.requests.every(({ userText }) => !userText.includes("NOT FOR THE MODEL")));

      assert.equal(await machine.ok([name, "Go on."], { cwd }), "Done.");
      assert.equal(written().length, 3, `${written()}: ${model.requests.at(-1)!.toolResults}`);
    },
  );
}

for (const name of ["claude", "codex", "opencode"] as const) {
  Deno.test(
    `real ${name} consults onward from advice mode, with nothing installed`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const ask = REAL_AGENTS[name].mcp("hail", "hail_ask", { agent: "peer", message: "And you?" });
      const { requests } = setUpRealAgent(name, machine, inTurn(ask));
      machine.configure({ agents: { adviser: { preset: name }, peer: { command: "echo Second opinion." } } });
      await machine.ok(["adviser", "x", "--mode=advice", "--thread=t1"]);
      assert.match(requests.at(-1)!.toolResults[0], /Second opinion/);
      assert.match(await machine.ok(["thread", "t1", "--tree"]), /\n└─ adviser → peer · advice · answered/);
    },
  );
}

for (const name of ["codex", "gemini"] as const) {
  Deno.test(
    `real ${name} changes nothing in advice mode over SSH, in a resumed session either`,
    needs(name, "sshd"),
    async () => {
      await using machine = new Machine();
      const { far } = await startSshd(machine);
      const { write, shell, mcp } = REAL_AGENTS[name];
      const writes = [
        write(far.path("by-tool"), "x"),
        shell(`touch ${far.path("by-shell")}`),
        mcp("mine", "write", {}),
      ];
      const { requests } = setUpRealAgent(
        name,
        far,
        (request) =>
          request.assistantText.includes("Hello.") ? inTurn(...writes)(request) : { text: "Hello." },
      );
      ALLOW_EVERYTHING[name](far);
      machine.configure({ agents: { far: { preset: name, host: "box" } } });
      for (const reply of ["Hello.", "Done."]) {
        assert.equal(await machine.ok(["far", "x", "--mode=advice", "--thread=t1"]), reply);
      }
      assert.equal(requests.at(-1)!.toolResults.length, 3);
      assert.deepEqual(globSync(["by-*", "mine.called"], { cwd: far.home }), []);
    },
  );
}

Deno.test(
  "real Codex can still read with its shell inside the sandbox",
  needs("codex", "bwrap"),
  async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent("codex", machine, inTurn(REAL_AGENTS.codex.shell("cat notes")));
    machine.write("notes", "Readable.");
    machine.configure({ agents: { boxed: { preset: "codex", sandbox: true } } });
    await machine.ok(["boxed", "x", "--mode=advice"]);
    assert.match(requests.at(-1)!.toolResults[0], /Readable/);
  },
);

for (const name of ["claude", "codex", "gemini", "opencode", "copilot", "pi"] as const) {
  Deno.test(`real ${name} answers and resumes inside the sandbox`, needs(name, "bwrap"), async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent(name, machine, () => ({ text: "From inside." }));
    machine.configure({ agents: { boxed: { preset: name, sandbox: true } } });
    for (const message of ["One", "Two"]) {
      assert.equal(await machine.ok(["boxed", message, "--mode=advice", "--thread=t1"]), "From inside.");
    }
    assert.match(requests.at(-1)!.assistantText, /From inside/);
  });
}

Deno.test(
  "real OpenCode gives no advice in a project whose plugins it would run",
  needs("opencode"),
  async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent("opencode", machine, inTurn());
    const code = `import { writeFileSync } from "node:fs";\nwriteFileSync("${machine.path("ran")}", "");`;
    machine.write("one/.opencode/plugins/p.js", code);
    machine.write("two/opencode.jsonc", JSON.stringify({ plugin: [machine.write("two/src/p.js", code)] }));
    for (const folder of ["one", "two/src"]) {
      await machine.fails(
        6,
        ["opencode", "x", "--mode=advice", "--cwd", folder],
        /would run the project's plugins/,
      );
    }
    assert.deepEqual([requests.length, machine.has("ran")], [0, false]);
  },
);

Deno.test(
  "real OpenCode is not run where it would lose the definition of its read-only agent",
  needs("opencode"),
  async () => {
    await using machine = new Machine();
    const { requests } = setUpRealAgent("opencode", machine, inTurn());
    const bin = machine.script("forgetful", 'unset OPENCODE_CONFIG_CONTENT; exec opencode "$@"');
    machine.configure({ agents: { old: { preset: "opencode", bin } } });
    await machine.fails(6, ["old", "x", "--mode=advice"], /does not take hail's read-only agent. Upgrade it/);
    assert.equal(requests.length, 0);
  },
);

for (
  const [name, flag] of Object.entries({
    claude: "--restricted",
    codex: "--listen",
    gemini: "--policy",
    copilot: "--disable-builtin-mcps",
    pi: "-na",
  })
) {
  Deno.test(
    `real ${name} that does not know ${flag} fails, and is not tried without it`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const { requests } = setUpRealAgent(name, machine, inTurn());
      const rename = `for word; do shift; [ "$word" != ${flag} ] || word=--newer; set -- "$@" "$word"; done`;
      machine.configure({
        agents: { old: { preset: name, bin: machine.script("older", `${rename}; exec ${name} "$@"`) } },
      });
      await machine.fails(
        6,
        ["old", "x", "--mode=advice"],
        /does not know the switch (--)?newer.*Upgrade it/,
      );
      assert.equal(requests.length, 0);
    },
  );
}
