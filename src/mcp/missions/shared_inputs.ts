// Arguments that several tools share.

import * as z from "zod";
import type { Consent } from "../../missions/gate/gate.ts";
import { flag } from "./mission_tool.ts";

export const text = z.string();
export const texts = z.array(text);
export const record = z.record(text, z.unknown());

export const hygieneReport = z.object({ uncommitted_files: texts.nullish(), override_reason: text.nullish() })
  .optional().describe("Your own report from `git status`.");

export const CURRENT_CONTRACT = { mission_id: text, contract_version: z.int() };

export const CONSENT = {
  owner_code: text.optional().describe("Only a code that the owner gave you for this very change."),
  owner_ack: flag,
};

export function consentIn(input: { owner_code?: string; owner_ack: boolean; reason?: string }): Consent {
  return { code: input.owner_code, isAcknowledged: input.owner_ack, reason: input.reason };
}
