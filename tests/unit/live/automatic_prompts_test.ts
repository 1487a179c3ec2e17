import assert from "node:assert/strict";
import { ClaudeSession } from "../../../src/live/drivers/claude/session.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { HubMachine } from "../../support/live/scripted_hub.ts";

Deno.test("what Claude Code submits by itself is not posted as the person's, and gives no title", async () => {
  await using machine = await HubMachine.start();
  const joining = {
    conversation: "c",
    pid: Deno.pid,
    started: "1",
    dir: "shop",
    status: "idle",
    share: true,
  };
  const session = new ClaudeSession(joining, machine.daemon.hub, SYSTEM_CLOCK);
  await Promise.resolve();
  const text = '<task-notification>\n<summary>Agent "errand" finished</summary>\n</task-notification>';
  const entries = [
    { type: "prompt", cursor: 1, text, joinsTurn: false, isAutomatic: true },
    { type: "prompt", cursor: 2, text: "Fix it", joinsTurn: true },
  ];
  const said = { entries, isAll: true, droppedUpTo: 0, draft: "", open: [] };
  session.take({
    link: "",
    round: session.sharing.round,
    status: "busy",
    verdicts: [],
    said,
    hasExited: false,
  });
  assert.deepEqual(machine.query("SELECT heading, text FROM outbox ORDER BY id").map(Object.values), [
    ["🔔 shop/claude", 'Agent "errand" finished'],
    ["❓ user → shop/claude", "Fix it"],
  ]);
  assert.equal(machine.query("SELECT title FROM live_sessions")[0].title, "Fix it");
});
