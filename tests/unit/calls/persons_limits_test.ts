import assert from "node:assert/strict";
import { argumentsGiven, FAKE_HERMES } from "../../support/delegating.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import { largeDiff } from "../../support/large_diff.ts";

const MIB = 1024 * 1024;

Deno.test("a message and its context may have 4 MiB together, and a limit of the user's wins", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ a: "wc -c", short: ["wc -c", { max_chars: 8000 }] });
  const half = { stdin: "x".repeat(2 * MIB) };
  const file = (bytes: number) => ["--context", machine.write("file", "y".repeat(bytes))];
  for (const env of [{}, { HAIL_SELF: "bot" }]) {
    assert.ok(Number(await machine.ok(["a", ...file(2 * MIB)], { ...half, env })) > 4 * MIB);
  }
  await machine.fails(2, ["a", ...file(2 * MIB + 1)], /are 4194305 bytes, and hail takes 4194304/, half);
  await machine.fails(2, ["short"], /short takes 8000.*max_chars/, { stdin: largeDiff(9000) });
  machine.agents({ a: "wc -c" }, { context: { max_bytes: 6 * MIB } });
  await machine.ok(["a", ...file(6 * MIB)], half);
});

Deno.test("a key pinned to the user's own script takes 100,000 bytes, context and history included", async () => {
  await using machine = new InProcessMachine();
  const pinned = { host: "box", forced_command: true };
  machine.agents({ a: "cat", own: ["", pinned], roomy: ["", { ...pinned, max_chars: 500_000 }] });
  const stdin = largeDiff(100_000);
  await machine.fails(2, ["own", "--dry-run"], /usually cuts at 100000/, { stdin });
  await machine.fails(2, ["own", "x", "--context=-", "--dry-run"], /usually cuts at 100000/, { stdin });
  await machine.ok(["roomy", "--dry-run"], { stdin });
  await machine.ok(["a", "--thread=t1"], { stdin });
  const [{ bytes }] = await machine.json(["own", "x", "--thread=t1", "--dry-run"]);
  assert.ok(bytes > 80_000 && bytes <= 100_000, bytes);
});

Deno.test("the person's turns have no limit, and agents get theirs anew each time that the person speaks", async () => {
  await using machine = new InProcessMachine();
  machine.fake("echo OK");
  for (let turn = 0; turn < 35; turn++) await machine.ok(["fake", "x", "--thread=t1"]);
  machine.fake("echo OK", {}, { policy: { max_calls_per_thread: 2 } });
  const asBot = { env: { HAIL_SELF: "bot" } };
  for (const speaks of [["fake", "x", "--thread=t1"], ["note", "t1", "Go on"]]) {
    await machine.ok(speaks);
    for (let ask = 0; ask < 2; ask++) await machine.ok(["fake", "x", "--thread=t1"], asBot);
    await machine.fails(7, ["fake", "x", "--thread=t1"], /had its 2 calls from agents/, asBot);
  }
});

Deno.test("permissions of a call are the person's to give, and full is guarded as --yolo is", async () => {
  await using machine = new InProcessMachine();
  machine.agents({ h: FAKE_HERMES, bold: [FAKE_HERMES[0], { preset: "hermes", permissions: "full" }] }, {
    policy: { act: { bot: ["h"] } },
  });
  for (const args of [["h", "--permissions=full"], ["bold"]]) {
    await machine.ok([...args, "x"]);
    assert.ok(argumentsGiven(machine).includes("--yolo"));
  }
  for (const flag of ["--permissions=inherit", "--mode=advice"]) {
    await machine.ok(["bold", "x", flag]);
    assert.ok(!argumentsGiven(machine).includes("--yolo"));
  }
  for (const env of [{ HAIL_SELF: "bot" }, { CLAUDECODE: "1" }]) {
    for (const flag of ["--permissions=full", "--extra-args=--yolo"]) {
      await machine.fails(7, ["h", "x", "--mode=action", flag], /only the person can use/, { env });
    }
  }
  await machine.fails(7, ["h", "x", "--mode=action", "--permissions=edit"], /only with mode execute/, {
    env: { HAIL_SELF: "bot" },
  });
  await machine.fails(
    2,
    ["h", "x", "--mode=advice", "--permissions=full"],
    /cannot go with a read-only mode/,
  );
  await machine.fails(2, ["h", "x", "--permissions=ask"], /only with the claude, codex and acp presets/);
  await machine.fails(2, ["h", "x", "--permissions=all"], /inherit.*edit.*ask.*full/);
  const id = await machine.ok(["h", "x", "--mode=request-approval", "--permissions=full"]);
  assert.match(await machine.ok(["approvals", id]), /Permissions: FULL/);
});

Deno.test("extra arguments reach the program as they are, and cannot open a read-only mode", async () => {
  await using machine = new InProcessMachine();
  const extra_args = ["--effort", "high", "--add-dir", "/", "/etc", "--dangerously-skip-permissions"];
  machine.agents({ a: [FAKE_HERMES[0], { preset: "claude", parser: "text", extra_args }], own: "cat" });
  await machine.ok(["a", "x", "--extra-args", `--name 'a $b' "c \\"d\\"" e\\ f ''`]);
  assert.deepEqual(argumentsGiven(machine).slice(0, 12), [
    ...extra_args,
    "--name",
    "a $b",
    'c "d"',
    "e f",
    "",
    "-p",
  ]);

  const { stderr } = await machine.hail(["a", "x", "--mode=advice", "--extra-args=--name=review"]);
  assert.deepEqual(argumentsGiven(machine).slice(0, 4), ["--effort", "high", "--name=review", "-p"]);
  assert.match(stderr, /runs without --add-dir, --dangerously-skip-permissions of its extra_args/);
  for (
    const words of [
      "--tools Bash",
      "--append-system-prompt",
      "--effort high update",
      "'--name x'",
      "--",
      "mcp",
    ]
  ) {
    await machine.fails(
      2,
      ["a", "x", "--mode=advice", `--extra-args=${words}`],
      /cannot tell that .* keeps a read-only/,
    );
  }
  await machine.fails(2, ["a", "x", "--extra-args=--name 'open"], /quote that is not closed/);
  await machine.fails(2, ["own", "x", "--extra-args=-x"], /Leave out --extra-args/);
});
