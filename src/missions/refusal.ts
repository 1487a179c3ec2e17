import { type ErrorKind, HailError } from "../base/errors.ts";
import type { JsonObject } from "../base/text/json.ts";

/** The error codes of the mission tools, with what each means to a command's caller. */
const KINDS = {
  invalid_args: "usage",
  review_required: "usage",
  missing_project: "not_found",
  no_proposal: "not_found",
  path_outside_root: "refused",
  max_active_lanes: "refused",
  active_mission_exists: "refused",
  mission_not_active: "refused",
  contract_version_mismatch: "refused",
  contract_altered: "refused",
  checks_running: "temporary",
  check_not_allowed: "refused",
  parallel_session_denied: "refused",
  device_mount_required: "refused",
  lease_expired: "refused",
  lease_revoked: "refused",
  time_limit_reached: "refused",
  git_hygiene_required: "refused",
  git_hygiene_pause: "refused",
  owner_gate_required: "refused",
  owner_channel_unavailable: "other",
} as const satisfies Record<string, ErrorKind>;

export type RefusalCode = keyof typeof KINDS;

/** An error with a code that a client can act on. Thrown inside a transaction, it undoes that transaction's events too. */
export class Refusal extends HailError {
  constructor(readonly code: RefusalCode, message: string, readonly details: JsonObject = {}) {
    super(KINDS[code], message);
  }

  with(details: JsonObject): Refusal {
    return new Refusal(this.code, this.message, { ...this.details, ...details });
  }

  get result(): JsonObject {
    return { ok: false, error: this.code, message: this.message, ...this.details };
  }
}

export function invalidArgs(message: string, details?: JsonObject): Refusal {
  return new Refusal("invalid_args", message, details);
}

export function gateRequired(message: string, details?: JsonObject): Refusal {
  return new Refusal("owner_gate_required", message, details);
}

export function ownerUnavailable(message: string): Refusal {
  return new Refusal("owner_channel_unavailable", message);
}

/** Runs `work`, and adds `details` to any refusal from it. */
export function refusingWith<T>(details: JsonObject, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Refusal ? error.with(details) : error;
  }
}
