// Which of a terminal's loaded threads is its session, when hail has not seen it turn to one. Codex names no thread's
// subscribers, and the one used last may have been left since. So times can show a change, but never choose a thread.

import { statOrNothing } from "../../../base/files.ts";
import type { DriverContext } from "../../driver.ts";
import { isWorking, type LoadedThread } from "./loaded_thread.ts";
import { codexHome } from "./terminals.ts";

export interface ThreadRoles {
  /** Absent if hail cannot tell. */
  readonly main?: LoadedThread;
  readonly extras: readonly LoadedThread[];
}

/** In Unix milliseconds. Codex loads an idle thread anew, with a new lock, when a terminal returns to it. */
function loadedAt({ id }: LoadedThread, { environment }: DriverContext): number {
  const lock = statOrNothing(`${codexHome(environment)}/thread-writer-locks/${id}.lock`);
  return lock?.mtime?.getTime() ?? Infinity;
}

/** Whether the thread runs beside its terminal's main one, or did when hail last had it. */
export function wasExtra({ id }: LoadedThread, { host }: DriverContext): boolean {
  return host.instanceOf(id) === id;
}

/** `threads` are all that the terminal has opened, and `instance` is what its main session joins as. */
export function rolesOf(
  threads: readonly LoadedThread[],
  instance: string,
  context: DriverContext,
): ThreadRoles {
  if (threads.length === 1) return { main: threads[0], extras: [] };
  const offline = context.host.offlineOf("codex");
  const last = threads.find(({ id }) => offline.get(id)?.instance === instance);
  const others = threads.filter((thread) => thread !== last);
  const extras = others.filter((thread) => isWorking(thread.status) || wasExtra(thread, context));
  if (!last) return { extras };
  const seenAt = offline.get(last.id)!.seen * 1000;
  const openedSince = others.filter((thread) =>
    wasExtra(thread, context)
      ? loadedAt(thread, context) > seenAt
      : Math.max(loadedAt(thread, context), thread.usedAt) > seenAt ||
        loadedAt(thread, context) > loadedAt(last, context)
  );
  if (openedSince.length === 0) return { main: last, extras };
  // One that is at work keeps the name, as it does while hail looks on.
  return isWorking(last.status)
    ? { main: last, extras: [...new Set([...extras, ...openedSince])] }
    : { extras };
}
