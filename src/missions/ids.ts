import { randomHex } from "../base/text/short_ids.ts";
import { zonedTime } from "../base/text/times.ts";

/** Mission, session lease, parked item, intake, challenge, and audit event or other record. */
export type IdPrefix = "M" | "S" | "P" | "I" | "C" | "A";

/** Unix seconds as `20261102T150500`, in this machine's zone. */
export function stamp(seconds: number): string {
  return zonedTime(seconds).slice(0, 19).replace(/[-:]/g, "");
}

export function newId(prefix: IdPrefix): string {
  return `${prefix}-${stamp(Date.now() / 1000)}-${randomHex(8)}`;
}

export function isId(prefix: IdPrefix, text: string): boolean {
  return text[0] === prefix && /^.-\d{8}T\d{6}-[0-9a-f]{8}$/.test(text);
}
