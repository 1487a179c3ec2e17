import assert from "node:assert/strict";
import manifest from "../../../deno.json" with { type: "json" };
import { HAIL, Machine } from "../../support/machine.ts";

Deno.test("help and version work under every spelling, through a link, and beside another Deno project", async () => {
  await using machine = new Machine();
  machine.write("deno.json", "{ broken");
  machine.write("package.json", "{ broken");
  for (const args of [[], ["help"], ["-h"], ["--help"]]) {
    assert.match(await machine.ok(args), /hail <agent> "message"/);
  }
  for (const word of ["version", "-V", "--version"]) {
    assert.equal(await machine.ok([word]), `hail ${manifest.version}`);
  }
  await machine.fails(2, ["list", "--all"], /--all is not a flag/);
  Deno.symlinkSync(HAIL, machine.path("tools/hail"));
  assert.equal((await machine.spawn("sh", ["-c", "hail version"]).done).code, 0);
});

Deno.test("parallel adds lose nothing", async () => {
  await using machine = new Machine();
  const names = [..."abcdefgh"];
  await Promise.all(names.map((name) => machine.ok(["add", name, "--preset", "claude"])));
  assert.deepEqual((await machine.json(["list"])).map(({ name }) => name).sort(), names);
});

Deno.test("an agent gets the user's PATH, with no stand-in for Node from hail's runtime", async () => {
  await using machine = new Machine();
  machine.fake('echo "$PATH"');
  const env = { PATH: machine.path("tools") };
  assert.equal(await machine.ok(["fake", "x"], { env }), env.PATH);
});
