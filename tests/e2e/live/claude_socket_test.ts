import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { until } from "../../support/waiting.ts";

Deno.test("the mod's socket refuses bad requests, stores only what is shared, and comes back if deleted", async () => {
  await using machine = new Machine();
  await machine.ok(["daemon", "start"]);
  const { socket, key } = JSON.parse(machine.read(".hail/claude.address"));
  for (const path of [socket, machine.path(".hail/claude.address")]) {
    assert.equal(Deno.statSync(path).mode! & 0o777, 0o600);
  }
  Deno.removeSync(socket);
  await until("the socket is made again", () => machine.has(socket));
  using client = Deno.createHttpClient({ proxy: { transport: "unix", path: socket } });
  const post = async (path: string, fields: object | string) => {
    const body = typeof fields === "string" ? fields : JSON.stringify(fields);
    const response = await fetch(`http://hail/${path}`, { method: "POST", body, client });
    return { status: response.status, ...await response.json() };
  };

  const joining = { conversation: "c", pid: Deno.pid, started: "1", dir: "/shop", status: "idle" };
  for (
    const [path, body, status, problem] of [
      ["1/join", "{not json", 400, /no valid JSON object/],
      ["1/join", { ...joining, pid: -1 }, 400, /no valid pid/],
      ["1/join", { ...joining, dir: "/".repeat(5000) }, 400, /no valid dir/],
      ["2/join", joining, 400, /hail install claude-code/],
      ["1/orders", { link: "gone", round: 1 }, 409, /Join again/],
    ] as const
  ) {
    const reply = await post(path, body);
    assert.deepEqual([reply.status, reply.key], [status, undefined]);
    assert.match(reply.error, problem);
  }
  // The daemon may close the connection while the body is still being sent.
  const huge = await post("1/join", { ...joining, more: "x".repeat(9 << 20) }).catch(() => ({ status: 400 }));
  assert.equal(huge.status, 400);
  assert.deepEqual(await machine.json(["sessions"]), []);

  const { link, key: given } = await post("1/join", joining);
  assert.equal(given, key);
  const report = async (round: number, entries: object[], more = {}) => {
    const said = { entries, isAll: true, droppedUpTo: 0, draft: "", open: [], ...more };
    return await post("1/report", { link, round, status: "idle", verdicts: [], said, hasExited: false });
  };
  const turn = (cursor: number, words: string) => [
    { type: "prompt", cursor, text: `Say ${words}`, joinsTurn: false },
    { type: "tool_use", cursor: cursor + 1, id: words, tool: "Edit", input: "[".repeat(10_000) },
    { type: "text", cursor: cursor + 2, text: "In two" },
    { type: "text", cursor: cursor + 3, text: words },
    { type: "end", cursor: cursor + 4, reason: "answer", text: words },
  ];
  const { round } = (await report(1, turn(10, "unshared"))).sharing;
  await machine.ok(["sessions", "share", "shop/claude"]);
  const { sharing } = await report(round, turn(20, "stale"));
  assert.deepEqual([sharing.isShared, sharing.cursor], [true, 0]);
  for (const _ of [1, 2]) await report(sharing.round, turn(30, "blocks"), { droppedUpTo: 5 });
  await post("1/report", { link, round: sharing.round, status: "idle", verdicts: [], hasExited: true });
  const entries = (await machine.json(["attach", "shop/claude"])).filter(({ role }) => role !== "tool");
  assert.deepEqual(entries.map(({ text }) => text), [
    "Left out: earlier messages.",
    "Say blocks",
    "In two\n\nblocks",
  ]);
});
