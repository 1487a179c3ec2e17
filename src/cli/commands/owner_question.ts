import { holdQuestion, type QuestionOrder } from "../../missions/gate/owner_question.ts";
import type { Session } from "../session.ts";

const MAX_ORDER_BYTES = 64 * 1024 * 1024;

/** `hail _owner-question CHALLENGE`, which the owner gate starts with its order on stdin. */
export async function run(session: Session, [id = ""]: string[]): Promise<void> {
  const { environment, runner, journal, terminal } = session;
  const order: QuestionOrder = JSON.parse(await terminal.readInput(MAX_ORDER_BYTES));
  // Nobody reads its output after the first line.
  const services = { environment, runner, journal, face: "cli", warn() {} } as const;
  await session.interruptible((signal) =>
    holdQuestion(id, order, services, { signal, onAsked: () => terminal.print("ready") })
  );
}
