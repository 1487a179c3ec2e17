import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";

const WRITING_TOOLS = {
  claude: "Write",
  codex: "apply_patch",
  gemini: "write_file",
  opencode: "write",
  copilot: "create",
  pi: "write",
  hermes: "write_file",
};

for (const [name, tool] of Object.entries(WRITING_TOOLS)) {
  Deno.test(
    `real ${name}'s write is stored as a tool's start, its end and the changed file`,
    needs(name),
    async () => {
      await using machine = new Machine();
      machine.write("project/file", "");
      const path = machine.path("project/new.txt");
      setUpRealAgent(name, machine, inTurn(REAL_AGENTS[name].write(path, "x")));
      machine.configure({ agents: { peer: { preset: name, cwd: "~/project", permissions: "edit" } } });
      assert.equal(await machine.ok(["peer", "Write it"]), "Done.");
      assert.deepEqual(
        machine.query(
          "SELECT kind, coalesce(details ->> 'tool', text) AS subject FROM events WHERE kind != 'usage' AND subject != '' ORDER BY seq",
        ).map(({ kind, subject }) => [kind, subject]),
        [["tool_start", tool], ["tool_end", tool], ["file", path], ["text", "Done."]],
      );
    },
  );
}
