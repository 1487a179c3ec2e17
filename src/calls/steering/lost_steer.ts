import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { PERSON } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import { readAsk } from "../../store/asks.ts";
import { masked } from "../../store/messages.ts";
import { untakenSteers } from "../../store/steers.ts";
import { markSteerLost } from "../../store/task_notices.ts";
import { readTask } from "../../store/tasks.ts";
import { arrangeEndNotice } from "../tasks/end_notice.ts";

/**
 * For a call that ends without some of its steers. The task's sender reads its warnings. Only the person can steer
 * another's task, and would not, so they get a notice and a row in the recap. Never throws.
 */
export async function tellOfLostSteer(askId: number, services: Services): Promise<void> {
  try {
    const journal = services.journal();
    const task = readTask(journal, readAsk(journal, askId)!.task!)!;
    const steers = untakenSteers(journal, askId);
    for (const { by, text } of steers) {
      services.warn(`the steer from ${by.name} was: ${excerpt(masked(text), 200)}`);
    }
    if (task.caller === PERSON || !steers.some(({ by }) => by.name === PERSON)) return;
    markSteerLost(journal, task.id);
    await arrangeEndNotice(task, PERSON, services);
  } catch (error) {
    services.warn(`the author of that steer may not be told: ${messageOf(error)}`);
  }
}
