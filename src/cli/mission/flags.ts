// The flags that the commands of `hail mission` share, and the consent that the gate's flags stand for.

import { HailError } from "../../base/errors.ts";
import { agentSign } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import type { Consent } from "../../missions/gate/gate.ts";
import { Refusal } from "../../missions/refusal.ts";
import { flag, type FlagsOf, JSON_FLAG } from "../command.ts";
import type { CliContext } from "../context.ts";
import { canConfirmHere, confirmHere } from "../typed_confirmation.ts";

export const PROJECT_FLAG = flag.text("folder", "The project, if not this folder or the mission's around it");
export const LISTING_FLAGS = { limit: flag.limit("How many to show (20)"), json: JSON_FLAG };

export const GATE_FLAGS = {
  code: flag.text("code", "The owner's code, where there is no terminal to confirm on"),
  ack: flag.text("reason", "Why the owner agrees, where the gate takes their word"),
  json: JSON_FLAG,
};

const NAMES = { code: "--code", ack: "--ack", ackWithReason: '--ack "reason"' };

const WHERE_CODES_ARE = " If you are the owner, it is in HAI_OWNER_HOME, by default ~/.hai-owner.";

async function confirm(text: string, signal: AbortSignal): Promise<boolean> {
  return await confirmHere(text, "Approve this?", signal) === true;
}

/** Runs work that may need the owner, who confirms on the terminal if they are at it. */
export async function withConsent<T>(
  cli: CliContext,
  { code, ack }: FlagsOf<typeof GATE_FLAGS>,
  work: (consent: Consent, services: Services, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const services = await cli.services();
  const isHere = await canConfirmHere(cli.environment.variables);
  const consent = {
    names: NAMES,
    code,
    isAcknowledged: ack !== undefined,
    reason: ack,
    ...(isHere && { confirm }),
  };
  try {
    return await cli.interruptible((signal) => work(consent, services, signal));
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "owner_gate_required")) throw error;
    if (isHere && error.details.status === "denied") {
      throw new HailError("refused", "not approved, so nothing changed.");
    }
    const isInFile = error.details.channel === "file" && !agentSign(cli.environment.variables);
    throw new HailError(error.kind, error.message + (isInFile ? WHERE_CODES_ARE : ""), { cause: error });
  }
}
