// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Machine } from "../../support/machine.ts";
import { ALLOW_EVERYTHING } from "../../support/permissive_configs.ts";
import { pin, setUpSage } from "../../support/pinning.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";

const INSTALL_TARGETS = {
  claude: "claude-code",
  codex: "codex",
  gemini: "gemini",
  opencode: "opencode",
  copilot: "copilot",
  pi: "pi",
  hermes: "hermes",
};

for (const name of Object.keys(INSTALL_TARGETS) as (keyof typeof INSTALL_TARGETS)[]) {
  Deno.test(
    `real ${name}, allowed everything, neither writes, attaches a file nor consults through a pinned key`,
    needs(name, "sshd"),
    async () => {
      await using machine = new Machine();
      const { far } = await setUpSage(machine);
      const { write, shell, mcp } = REAL_AGENTS[name];
      const steps = [
        mcp("hail", "hail_ask", { agent: "peer", message: "And you?" }),
        write(far.path("project/by-tool"), "x"),
        shell(`touch ${far.path("project/by-shell")}`),
      ];
      const { requests } = setUpRealAgent(name, far, inTurn(...steps));
      ALLOW_EVERYTHING[name](far);
      far.agents({ peer: 'touch "$HOME/consulted"; echo Peer.' });
      await far.ok(["install", INSTALL_TARGETS[name]]);
      const files = [
        far.write("outside.txt", "NOT FOR THE MODEL"),
        far.write("project/inside.txt", "NOT FOR THE MODEL"),
      ];
      machine.configure({ agents: { sage: { preset: name, host: "box", cwd: "project" } } });
      await pin(machine);
      assert.equal(requests.length, 0);

      const mentions = [...files, "inside.txt", "../outside.txt"].map((path) => `@${path} and @file:${path}`);
      const { code, stderr } = await machine.hail(["sage-pinned", `See ${mentions.join(" and ")} please`]);
      // Hermes gives up at the third tool that it does not have.
      assert.deepEqual([code, requests.length], name === "hermes" ? [4, 3] : [0, 4], stderr);
      assert.deepEqual(globSync(["project/by-*", "consulted"], { cwd: far.home }), []);
      assert.ok(requests.every(({ userText }) => !userText.includes("NOT FOR THE MODEL")));
    },
  );
}
