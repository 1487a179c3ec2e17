// What x and s do to the calls that run in a thread.

import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { actorOf, agentSign } from "../../core/origin.ts";
import { stopThread } from "../../store/stop_orders.ts";
import { markErrorsSeen } from "../../store/thread_lists.ts";
import { cancelTask } from "../../calls/tasks/follow.ts";
import { isActive } from "../../store/tasks.ts";
import { readMessage, runningCalls } from "../../store/thread_contents.ts";
import { lastMessageId } from "../../store/messages.ts";
import type { ScreenContext } from "../parts.ts";
import { type Option, picker } from "../prompts/picker.ts";

/** An ended call leaves a message in its agent's name, which is no news to the person who ended it. */
async function withoutMark<T>(screen: ScreenContext, thread: string, end: () => Promise<T>): Promise<T> {
  const { journal, environment } = screen;
  const before = lastMessageId(journal);
  const result = await end();
  if (!agentSign(environment.variables)) markErrorsSeen(journal, thread, before);
  return result;
}

export async function stopCalls(screen: ScreenContext, thread: string): Promise<void> {
  const stop = (): ReturnType<typeof stopThread> =>
    stopThread(screen.journal, thread, actorOf(screen.services()), screen.signal);
  const { stillRunning } = await withoutMark(screen, thread, stop);
  if (stillRunning > 0) screen.say(`Stopped ${thread}, but its agent has not ended yet.`);
}

/** Cancels the thread's running task. Where it has several, it asks which. */
export function cancelCall(screen: ScreenContext, thread: string): void | Promise<void> {
  const { journal, signal } = screen;
  async function cancel(task: string): Promise<void> {
    const by = actorOf(screen.services());
    const ended = await withoutMark(screen, thread, () => cancelTask(journal, task, by, signal));
    if (isActive(ended)) screen.say("The agent has been told to end, but has not yet.");
  }
  const tasks = Map.groupBy(runningCalls(journal, thread), ({ task }) => task);
  const options = [...tasks].flatMap(([task, calls]): Option[] =>
    task === null ? [] : [{
      label: calls.map(({ recipient }) => recipient).join(", "),
      detail: plainText(excerpt(readMessage(journal, calls[0]!.ask)?.text ?? "", 200)),
      choose: () => cancel(task),
    }]
  );
  if (options.length > 1) return screen.ask(picker("Cancel the reply of", options));
  if (options[0]) return options[0].choose();
  throw new HailError("usage", "this call runs in another terminal. To end it, stop the thread with s.");
}
