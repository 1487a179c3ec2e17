// A call only leaves a row in the outbox. The daemon does the posting, so no call ever waits for Telegram.

import { messageOf } from "../base/errors.ts";
import type { Services } from "../core/services.ts";
import { isDaemonRunning } from "../store/process_locks.ts";
import { startDaemon } from "../ipc/start.ts";

/** A daemon that runs finds new posts by itself. Without a token, they wait for a hail that has one. */
export function wakeMirror({ config, journal, runner, warn }: Services): void {
  if (!config.mirror?.hasToken || isDaemonRunning(journal().home)) return;
  startDaemon(runner, false).catch((error) => warn(`the Telegram mirror did not start: ${messageOf(error)}`));
}
