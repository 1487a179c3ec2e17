import { defineCommand } from "../command.ts";
import { MAX_INPUT_BYTES } from "./task_worker.ts";

export const queueKeeperCommand = defineCommand({
  synopsis: "_queue",
  brief: "Keep the queue of tasks, or pass what is on stdin to the process that does",
  access: "none",
  needs: "daemon",
  readsOwnArguments: true,
  async run(cli) {
    const { offerOrKeep } = await import("../../daemon/queue_endpoint.ts");
    const { environment, terminal } = cli;
    const offer = JSON.parse(await terminal.readInput(MAX_INPUT_BYTES));
    const journal = cli.journal();
    await cli.traceErrors("tasks.log");
    await cli.interruptible((signal) =>
      offerOrKeep(offer, { journal, environment, signal }, () => terminal.print("ready"))
    );
  },
});
