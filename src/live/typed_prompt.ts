import { asHailError, HailError } from "../base/errors.ts";
import { entryOf, tryToAdmit } from "../calls/admit.ts";
import type { Start } from "../calls/routes.ts";
import { submit } from "../calls/submit.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { endCall, endWithError, endWithReply } from "../store/calls.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { lastMessageId } from "../store/messages.ts";
import { markSeen } from "../store/thread_lists.ts";
import type { LiveHub } from "./hub.ts";
import { PromptRefused } from "./link.ts";

/**
 * Submits what the person has typed to a live session, from the page or Telegram. The session gets the words with no
 * header, and the call ends once it has taken them: the turn is the person's own, which no time limit ends.
 */
export function submitTypedPrompt(
  hub: LiveHub,
  { id, name, thread }: Pick<LiveSession, "id" | "name" | "thread">,
  { message, device }: { readonly message: string; readonly device: string },
  services: Services,
): Promise<void> {
  const { journal } = hub;
  const asTypedPrompt: Start<void> = async (routes, services) => {
    const admission = tryToAdmit(routes, entryOf(routes[0].request), services);
    if (admission instanceof HailError) throw admission;
    const error = await hub.prompt(id, message, device).catch(asHailError);
    const end = error
      ? endWithError(error, !(error instanceof PromptRefused))
      : endWithReply(`(It took the prompt. For its reply: hail attach ${name})`, undefined);
    const record = (): void =>
      journal.transaction(() => {
        endCall(journal, admission.askId, end);
        markSeen(journal, thread, lastMessageId(journal));
      });
    try {
      record();
    } catch {
      // A prompt that has arrived must not look as if it had failed, or the person would send it again.
      journal.defer(record);
    }
    if (error) throw error;
  };
  // The session's transcript is mirrored, so a mirrored call would post the prompt twice.
  const unmirrored = { ...services, config: { ...services.config, mirror: undefined } };
  return submit({ agent: LIVE_PREFIX + name, thread, message, mode: "action" }, unmirrored, asTypedPrompt);
}
