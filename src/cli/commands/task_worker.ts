import { addKnownSecret } from "../../base/text/secrets/known_secrets.ts";
import { awaitsWorker, takeOver, work, type WorkOrder } from "../../calls/tasks/worker.ts";
import { markWork } from "../../store/work_marks.ts";
import { dropNetUnlessNeeded } from "../permissions.ts";
import type { Session } from "../session.ts";

/** JSON may spell one character of the largest message and context with six. */
const MAX_ORDER_BYTES = 105_000_000;

/** `hail _task ID`, which `send` starts with its order on stdin. A second start does nothing. */
export async function run(session: Session, [id = ""]: string[]): Promise<void> {
  const journal = session.journal();
  if (!awaitsWorker(journal, id)) return;
  const order: WorkOrder = JSON.parse(await session.terminal.readInput(MAX_ORDER_BYTES));
  order.secrets?.forEach(addKnownSecret);
  await session.interruptible(async (signal) => {
    if (!takeOver(journal, id, order)) return;
    const unmark = markWork(journal.home, { holder: journal.locks.id, id });
    // Read before the sender returns, since its next step may be to edit the file. `work` records a failure.
    const services = session.services();
    await Promise.allSettled([services]);
    session.terminal.print("ready");
    await work(id, order, {
      journal,
      signal,
      services,
      onStart: dropNetUnlessNeeded,
    }).finally(unmark);
  });
}
