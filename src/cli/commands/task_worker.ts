import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { runTask, type WorkOrder } from "../../calls/tasks/worker.ts";
import { markWork } from "../../store/work_marks.ts";
import { awaitsWorker, takeOver } from "../../store/tasks.ts";
import { defineCommand } from "../command.ts";

/** JSON may spell one character of the largest message and context with six. */
const MAX_ORDER_BYTES = 105_000_000;

export const taskWorkerCommand = defineCommand({
  synopsis: "_task <task>",
  brief: "Run the task whose order send has put on stdin. A second start does nothing",
  access: "none",
  needs: "call",
  readsOwnArguments: true,
  async run(cli, _, id = "") {
    const journal = cli.journal();
    if (!awaitsWorker(journal, id)) return;
    const order: WorkOrder = JSON.parse(await cli.terminal.readInput(MAX_ORDER_BYTES));
    order.secrets?.forEach(addKnownSecret);
    await cli.interruptible(async (signal) => {
      if (!takeOver(journal, id, order.askId)) return;
      const unmark = markWork(journal.home, { holder: journal.locks.id, id });
      // Read before the sender returns, since its next step may be to edit the file. `runTask` records a failure.
      const services = cli.services();
      await Promise.allSettled([services]);
      // Nobody reads stderr after the next line.
      await cli.traceErrors("tasks.log");
      cli.terminal.print("ready");
      await runTask(id, order, {
        journal,
        signal,
        services,
        onStart: cli.dropNetUnlessNeeded,
      }).finally(unmark);
    });
  },
});
