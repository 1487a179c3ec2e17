import assert from "node:assert/strict";
import { doctor } from "../../support/doctor.ts";
import { machineWith } from "../../support/installing.ts";
import { needs } from "../../support/programs.ts";

Deno.test(
  "doctor checks only what was installed, and names what has gone",
  needs("claude", "codex"),
  async () => {
    await using machine = machineWith("claude", "codex");
    machine.fake("echo OK");
    machine.write(".codex/config.toml", "not toml");
    assert.deepEqual(Object.keys(await doctor(machine)), ["fake"]);
    await machine.ok(["install", "claude-code"]);
    const names = ["skill:claude-code", "mcp:claude-code", "permission:claude-code", "extension:claude-code"];
    const healthy = await doctor(machine);
    assert.deepEqual(Object.keys(healthy), ["fake", ...names]);
    assert.match(healthy["mcp:claude-code"], /^ok .* answers as hail \d.*, with \d+ tools$/);
    assert.deepEqual(Object.keys(await doctor(machine, ["fake"])), ["fake"]);

    Deno.removeSync(machine.path(".claude/skills"), { recursive: true });
    for (const path of [".claude.json", ".claude/settings.json"]) machine.write(path, "{}");
    const broken = await doctor(machine);
    for (const name of names) assert.match(broken[name], /^FAIL .* is gone\b.*hail install claude-code$/);
    await machine.ok(["install", "claude-code"]);
    assert.deepEqual(await doctor(machine), healthy);
    machine.configure({ agents: { renamed: { preset: "claude" } } });
    assert.match((await doctor(machine))["mcp:claude-code"], /^ok .*out of date/);
  },
);
