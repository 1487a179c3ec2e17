import { HailError } from "../../errors.ts";
import type { Consent } from "../../missions/gate/gate.ts";
import { Refusal } from "../../missions/refusal.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import type { Session } from "../session.ts";
import { canConfirmHere, confirmHere } from "../typed_confirmation.ts";

export interface GateFlags extends JsonFlags {
  readonly code?: string;
  readonly ack?: string;
}

async function confirm(text: string, signal: AbortSignal): Promise<boolean> {
  return await confirmHere(text, "Approve this?", signal) === true;
}

/** Runs work that may need the owner, who confirms on the terminal if they are at it. */
export async function withConsent<T>(
  session: Session,
  { code, ack }: GateFlags,
  work: (consent: Consent, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const isHere = await canConfirmHere(session.environment.variables);
  const consent = { code, isAcknowledged: ack !== undefined, reason: ack, ...(isHere && { confirm }) };
  try {
    return await session.interruptible((signal) => work(consent, signal));
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "owner_gate_required")) throw error;
    const message = error.message.replace(/owner_ack(?: = true and a reason)?/, '--ack "reason"')
      .replaceAll("owner_code", "--code");
    throw new HailError(error.kind, message, { cause: error });
  }
}
