import assert from "node:assert/strict";
import { endNotice, takeDueNotice } from "../../../src/calls/tasks/end_notice.ts";
import { addCall } from "../../../src/store/asks.ts";
import { endCall, endWithReply } from "../../../src/store/calls.ts";
import { Journal } from "../../../src/store/journal.ts";
import { addMessage, masked } from "../../../src/store/messages.ts";
import { clearNotice, oweNotice } from "../../../src/store/task_notices.ts";
import { createTask, endTask } from "../../../src/store/tasks.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("200 tasks that end within an hour make a few short notices, which tell of each once", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  machine.defer(() => journal.close());
  const tasks = journal.transaction(() =>
    Array.from({ length: 200 }, (_, i) => {
      const parties = { thread: `t${i}`, hop: 1, sender: "user", recipient: "claude" };
      const ask = addMessage(journal, { ...parties, kind: "ask", mode: "action", text: masked(`Fix ${i}`) });
      const call = { isSteerable: false, isMirrored: false, project: "/", choices: {}, context: [] };
      addCall(journal, { ...call, ask, state: "running", runsIn: "child" });
      const id = createTask(journal, [ask], { kind: "sent", caller: "user" });
      oweNotice(journal, id);
      return { id, ask };
    })
  );
  const batches = [];
  for (const [i, task] of [...tasks, ...Array(4)].entries()) {
    if (task) {
      const hasFailed = i % 50 === 49;
      endCall(journal, task.ask, endWithReply("The reply", hasFailed ? "It broke" : undefined));
      endTask(journal, task.id, { status: hasFailed ? "failed" : "completed" });
    }
    await machine.clock.advance(18);
    const due = takeDueNotice(journal)?.tasks ?? [];
    due.forEach(({ id }) => clearNotice(journal, id));
    batches.push(due);
  }
  const told = batches.filter((batch) => batch.length > 0);
  assert.deepEqual(told.map((batch) => batch.length), [1, 50, 50, 50, 49]);
  assert.deepEqual(told.flat().map(({ id }) => id), tasks.map(({ id }) => id));
  const { title, body } = endNotice(told[1]);
  assert.equal(title, "50 tasks have ended, of which 49 succeeded");
  assert.match(body, /^Fix 49\nclaude · failed · hail retry k-\w+\n\nFix 1\n[^]{0,500}And 42 more/);
  assert.doesNotMatch(body, /reply|broke/);
});
