import { asHailError, HailError } from "../base/errors.ts";
import { entryOf, tryToAdmit } from "../calls/admit.ts";
import { steerPrompt } from "../calls/prompt.ts";
import type { Start } from "../calls/routes.ts";
import { submit } from "../calls/submit.ts";
import { LIVE_PREFIX, PERSON } from "../config/names.ts";
import type { Services } from "../core/services.ts";
import { endCall, endWithError, endWithReply } from "../store/calls.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { lastMessageId } from "../store/messages.ts";
import { markSeen } from "../store/thread_lists.ts";
import type { SessionPrompt } from "./driver.ts";
import type { SessionControls } from "./hub.ts";
import { PromptRefused, wasTaken } from "./prompts.ts";

export interface TypedPrompt {
  readonly message: string;
  readonly device: string;
  /** By default `refuse`. */
  readonly ifBusy?: SessionPrompt["ifBusy"];
  /** A prompt that comes again with the same one is not sent again. */
  readonly ref?: string;
}

/**
 * Submits a prompt, a steer or a queued prompt to a live session. It gets the person's words as they are, and an agent's
 * under a header. The call ends once it has taken them: the turn is the person's own, which no time limit ends.
 */
export async function submitTypedPrompt(
  hub: Pick<SessionControls, "prompt">,
  { id, name, thread }: Pick<LiveSession, "id" | "name" | "thread">,
  { message, device: from, ifBusy = "refuse", ref }: TypedPrompt,
  services: Services,
): Promise<void> {
  const journal = services.journal();
  if (wasTaken(journal, ref, name)) return;
  const asTypedPrompt: Start<void> = async (routes, services) => {
    const admission = tryToAdmit(routes, entryOf(routes[0].request), services);
    if (admission instanceof HailError) throw admission;
    const { sender } = admission.plan.origin;
    const isPersons = sender === PERSON;
    const text = isPersons ? message : steerPrompt(sender, message);
    const error = await hub.prompt(id, { text, from, ifBusy, isPersons, ref }).catch(asHailError);
    const end = error
      ? endWithError(error, !(error instanceof PromptRefused))
      : endWithReply(`(It took the prompt. For its reply: hail attach ${name})`, undefined);
    const record = (): void =>
      journal.transaction(() => {
        endCall(journal, admission.askId, end);
        if (isPersons) markSeen(journal, thread, lastMessageId(journal));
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
  await submit({ agent: LIVE_PREFIX + name, thread, message, mode: "action" }, unmirrored, asTypedPrompt);
}
