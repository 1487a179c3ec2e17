// A call only leaves a row in the outbox. The daemon does the posting, so no call ever waits for Telegram.

import { messageOf } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import type { Masked } from "../journal/messages.ts";
import { isDaemonRunning } from "../runner/daemon/lock.ts";
import type { Services } from "./services.ts";

export interface MirrorPost {
  readonly thread: string;
  readonly heading: string;
  /** The journal's message that holds its text, or else the text itself. */
  readonly content: number | Masked;
}

export function addToOutbox(journal: Journal, { thread, heading, content }: MirrorPost): void {
  const [message, text] = typeof content === "number" ? [content, null] : [null, content];
  journal.run(
    "INSERT INTO outbox (thread, heading, message, text) VALUES (?, ?, ?, ?)",
    thread,
    heading,
    message,
    text,
  );
}

/** A daemon that runs finds new posts by itself. Without a token, they wait for a hail that has one. */
export function wakeMirror({ config, journal, runner, warn }: Services): void {
  if (!config.mirror?.hasToken || isDaemonRunning(journal().home)) return;
  runner.startDaemon(false).catch((error) => warn(`the Telegram mirror did not start: ${messageOf(error)}`));
}
