// A form shows only the start of its first three lines, and the person must see all that they approve. So the request
// is printed above it. Claude Code calls the hook when a form joins its queue, not when the form comes up.

import { holdOpen, type Read } from "./answering.ts";
import type { Elicitation } from "./claude.ts";
import { GAP_MS } from "./dialogs.ts";
import type { Session } from "./session.ts";

/** A form that has not come up by then was withdrawn, or answered by a hook. */
const SHOW_LIMIT_MS = 3000;
/** `ui.log` takes one line, and cuts a long one. */
const LOGGED_PIECE = /.{1,1000}/gu;
const APPROVAL_ID = /\ba-[0-9a-f]{8,}\b/;

const ignore = (): void => {};

/** Each line has the approval's id, as the form has. That is read from the schema, in which no agent has a say. */
export function requestLines({ message, requested_schema = {} }: Elicitation): string[] {
  const [id] = APPROVAL_ID.exec(JSON.stringify(requested_schema)) ?? [];
  return (message.match(LOGGED_PIECE) ?? []).map((piece) => id ? `${id} ${piece}` : piece);
}

/** Lets hail's forms through one at a time, so that the request above a form is its own. */
export class FormQueue {
  /** Settles once the newest form has come up, or never will. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(readonly session: Session) {}

  /** Resolves once the form would come up at once, or `signal` has aborted. */
  async awaitTurn(read: Read, signal: AbortSignal): Promise<void> {
    const { session } = this;
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const turn = this.#last.then(async () => {
      while (session.showsDialog && !signal.aborted) {
        await session.until(() => !session.showsDialog, aborted);
        await session.calls.sleep(GAP_MS);
      }
    }).catch(ignore);
    this.#last = turn.then(async () => {
      if (!signal.aborted) await session.until(() => session.showsDialog, session.calls.sleep(SHOW_LIMIT_MS));
    }).catch(ignore);
    const over = Promise.race([turn, aborted]);
    await holdOpen(session.calls, read, over).catch(ignore);
    await over;
  }
}
