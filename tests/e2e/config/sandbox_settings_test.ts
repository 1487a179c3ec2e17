import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";

const ADVICE = ["boxed", "x", "--mode=advice"];

Deno.test("a sandbox that could not hold is a config error", async () => {
  await using machine = new Machine();
  const cases = [
    [{ preset: "openclaw" }, /sandbox cannot hold openclaw, whose work may run in a gateway/],
    [{ preset: "hermes" }, /sandbox cannot hold hermes/],
    [{ preset: "claude", host: "pi", forced_command: true }, /sandbox cannot hold with a pinned key/],
    [{ command: "x", sandbox_writable: ["$(reboot)"] }, /sandbox_writable .* start with \/ or ~\//],
  ] as const;
  for (const [settings, reason] of cases) {
    machine.configure({ agents: { boxed: { sandbox: true, ...settings } } });
    await machine.fails(3, ADVICE, reason);
  }
});

Deno.test("a sandbox that was nearly asked for gets a warning with the fix", async () => {
  await using machine = new Machine();
  machine.fake("echo Hi", { sandboxed: true, sandbox_writable: ["~/state/"] });
  assert.match(
    (await machine.hail(["list"])).stderr,
    /sandboxed .* Did you mean "sandbox"[^]*has no effect. Add sandbox = true/,
  );
});

Deno.test("a preset of the user's own keeps a placeholder named sandbox", async () => {
  await using machine = new Machine();
  machine.write(".config/hail/presets/mine.toml", 'args = ["{sandbox}"]');
  machine.configure({ agents: { boxed: { preset: "mine", bin: "echo", sandbox: "workspace" } } });
  assert.equal(await machine.ok(ADVICE), "workspace");
});
