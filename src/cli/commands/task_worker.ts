import { CutoffError } from "../../base/errors.ts";
import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { runTask, type WorkOrder } from "../../calls/tasks/worker.ts";
import { readPayload } from "../../store/payloads.ts";
import { markWork } from "../../store/process_locks.ts";
import { awaitsWorker, takeOver } from "../../store/tasks.ts";
import { defineCommand } from "../command.ts";

const MAX_SECRETS_BYTES = 10_000_000;

/** A cancel reaches a worker through the journal, so a signal is most likely the machine's shutdown. */
function interruptionBy(name: Deno.Signal): CutoffError {
  return new CutoffError("interrupted", "interrupted", `its worker was ended by ${name}, as at a shutdown.`);
}

export const taskWorkerCommand = defineCommand({
  synopsis: "_task <task>",
  brief: "Run a task that send has recorded. A second start does nothing",
  access: "none",
  needs: "call",
  readsOwnArguments: true,
  async run(cli, _, id = "") {
    const journal = cli.journal();
    if (!awaitsWorker(journal, id)) return;
    const secrets: string[] = JSON.parse(await cli.terminal.readInput(MAX_SECRETS_BYTES));
    secrets.forEach(addKnownSecret);
    const order: WorkOrder = JSON.parse(readPayload(journal, { kind: "order", id })!);
    await cli.interruptible(async (signal) => {
      if (!takeOver(journal, id, order.askId)) return;
      const unmark = markWork(journal.home, { holder: journal.locks.id, id });
      // The config is read before the sender returns, since its next step may be to edit the file. `runTask` records a failure.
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
    }, interruptionBy);
  },
});
