import { HailError } from "../../base/errors.ts";
import { agentSign } from "../../core/origin.ts";
import type { Consent } from "../../missions/gate/gate.ts";
import { Refusal } from "../../missions/refusal.ts";
import { type FlagsOf, JSON_FLAG, textFlag } from "../command.ts";
import type { CliContext } from "../context.ts";
import { canConfirmHere, confirmHere } from "../typed_confirmation.ts";

export const GATE_FLAGS = {
  code: textFlag("code", "The owner's code, where there is no terminal to confirm on"),
  ack: textFlag("reason", "Why the owner agrees, where the gate takes their word"),
  json: JSON_FLAG,
};

const WHERE_CODES_ARE = " If you are the owner, it is in HAI_OWNER_HOME, by default ~/.hai-owner.";

async function confirm(text: string, signal: AbortSignal): Promise<boolean> {
  return await confirmHere(text, "Approve this?", signal) === true;
}

/** Runs work that may need the owner, who confirms on the terminal if they are at it. */
export async function withConsent<T>(
  cli: CliContext,
  { code, ack }: FlagsOf<typeof GATE_FLAGS>,
  work: (consent: Consent, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const isHere = await canConfirmHere(cli.environment.variables);
  const consent = { code, isAcknowledged: ack !== undefined, reason: ack, ...(isHere && { confirm }) };
  try {
    return await cli.interruptible((signal) => work(consent, signal));
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "owner_gate_required")) throw error;
    if (isHere && error.details.status === "denied") {
      throw new HailError("refused", "not approved, so nothing changed.");
    }
    const isInFile = error.details.channel === "file" && !agentSign(cli.environment.variables);
    const message = error.message.replace(/owner_ack(?: = true and a reason)?/, '--ack "reason"')
      .replaceAll("owner_code", "--code");
    throw new HailError(error.kind, message + (isInFile ? WHERE_CODES_ARE : ""), { cause: error });
  }
}
