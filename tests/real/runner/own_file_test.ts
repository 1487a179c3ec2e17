import assert from "node:assert/strict";
import { Machine, ROOT } from "../../support/machine.ts";

Deno.test("a compiled hail starts workers from its own copy, after an upgrade has moved its link", async () => {
  await using machine = new Machine();
  const [first, second] = ["first", "second"].map((copy) => machine.write(`${copy}/hail`, ""));
  Deno.symlinkSync(first, machine.path("link"));
  // This is what Deno says of a compiled program on macOS.
  const script = machine.write(
    "upgraded.js",
    `Object.defineProperty(Deno, "build", { value: { ...Deno.build, standalone: true } });
Deno.execPath = () => "${machine.path("link")}";
const { selfCommand } = await import("${ROOT}/src/runner/self.ts");
Deno.removeSync("link");
Deno.symlinkSync("${second}", "link");
console.log(...selfCommand());`,
  );
  const { stdout, stderr } = await machine.spawn(Deno.execPath(), ["run", "-A", script]).done;
  assert.equal(stdout, `${first}\n`, stderr);
});
