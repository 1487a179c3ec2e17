import assert from "node:assert/strict";
import { isInAllowedFolder } from "../../../src/config/private_paths.ts";
import { Machine } from "../../support/machine.ts";

Deno.test("a folder allows the files below it, but the disk's root allows none", async () => {
  await using machine = new Machine();
  machine.write("project/src/a.txt", "");
  machine.write("pro/b.txt", "");
  Deno.symlinkSync("project", machine.path("link"));
  const file = Deno.realPathSync(machine.path("project/src/a.txt"));
  const allows = (folder: string) => isInAllowedFolder(folder, file);
  assert.deepEqual(["project", "project/src", "link"].map((at) => allows(machine.path(at))), [
    true,
    true,
    true,
  ]);
  assert.deepEqual([machine.path("pro"), machine.path("gone"), file, "/"].filter(allows), []);
});
