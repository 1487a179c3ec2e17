import { CutoffError } from "../../base/errors.ts";
import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { HostAway } from "../../calls/host_away.ts";
import type { Plan } from "../../calls/plan.ts";
import { dispatch } from "../../calls/tasks/dispatch.ts";
import { moveToQueue, MustQueue } from "../../calls/tasks/hand_over.ts";
import { tidyHost } from "../../calls/tasks/remote.ts";
import type { WorkerInput } from "../../calls/tasks/sender.ts";
import type { WorkOrder } from "../../calls/tasks/work_order.ts";
import { runTask } from "../../calls/tasks/worker.ts";
import { openKeptCall, takeOverKeptCall } from "../../store/kept_calls.ts";
import { readPayload } from "../../store/payloads.ts";
import { markWork } from "../../store/process_locks.ts";
import { awaitsWorker, callsOfTask, takeOver } from "../../store/tasks.ts";
import { defineCommand } from "../command.ts";

export const MAX_INPUT_BYTES = 10_000_000;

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
    const isKept = callsOfTask(journal, id).some(({ ask }) => openKeptCall(journal, ask));
    if (!isKept && !awaitsWorker(journal, id)) return;
    const { secrets, agentsFile, lost }: WorkerInput = JSON.parse(
      await cli.terminal.readInput(MAX_INPUT_BYTES),
    );
    secrets.forEach(addKnownSecret);
    const order: WorkOrder = JSON.parse(readPayload(journal, { kind: "order", id })!);
    await cli.interruptible(async (signal) => {
      const work = isKept ? takeOverKeptCall(journal, id) : takeOver(journal, id, order.askId) && order;
      if (!work) return;
      const unmark = markWork(journal.home, { holder: journal.locks.id, id });
      // Nobody reads stderr once the worker is ready.
      await cli.traceErrors("tasks.log");
      if (agentsFile) cli.useAgentsFile(agentsFile);
      const ready = Promise.withResolvers<void>();
      ready.promise.then(() => cli.terminal.print("ready"));
      const plans: Plan[] = [];
      await runTask(id, work, {
        journal,
        signal,
        services: cli.services(),
        lost,
        async putOff(error) {
          // A task that is marked as at work, and has no worker in the journal, would be taken for a lost one.
          if (error instanceof MustQueue || error instanceof HostAway) unmark();
          if (error instanceof MustQueue) {
            await moveToQueue(id, order.askId, await cli.services());
            return true;
          }
          if (error instanceof HostAway) {
            const { waitForHost } = await import("../../calls/tasks/host_wait.ts");
            await waitForHost(id, order, error, await cli.services());
            plans.pop();
            return true;
          }
          if (!order.request.waitsForLimit || signal.aborted) return false;
          const { waitForLimit } = await import("../../calls/tasks/limit_wait.ts");
          return await waitForLimit(id, order, error, await cli.services());
        },
        onSteersLeft: async (askId, services) =>
          (await import("../../calls/steering/steer.ts")).queueKeptSteers(askId, services),
        onSettled: ready.resolve,
        onStart(admission) {
          plans.push(admission.plan);
          cli.dropNetUnlessNeeded(admission);
        },
      }).finally(unmark);
      if (!signal.aborted) await dispatch(cli.basics);
      for (const { fresh: { job } } of plans) {
        if (job.remote) await tidyHost(job.remote, await cli.services(), signal);
      }
    }, interruptionBy);
  },
});
