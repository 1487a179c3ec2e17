// How HAI-MCP spells ids, times and JSON. Its tools' clients and its imported hashes depend on these spellings.

import { isObject } from "../../base/text/json.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { zonedTime } from "../../base/text/times.ts";

/** Mission, lease, parked item, intake, challenge, and audit event or other record. */
export type IdPrefix = "M" | "S" | "P" | "I" | "C" | "A";

/** Unix seconds as `20261102T150500`, in this machine's zone. */
export function stamp(seconds: number): string {
  return zonedTime(seconds).slice(0, 19).replace(/[-:]/g, "");
}

/** The time as lanes, notes and checkpoints give it: `2026-11-02T15:05:00+0100`. */
export function plannerTime(seconds: number): string {
  return zonedTime(seconds).replace(/:(\d\d)$/, "$1");
}

export function newId(prefix: IdPrefix, seconds: number): string {
  return `${prefix}-${stamp(seconds)}-${randomHex(8)}`;
}

export function isId(prefix: IdPrefix, text: string): boolean {
  return text[0] === prefix && /^.-\d{8}T\d{6}-[0-9a-f]{8}$/.test(text);
}

/** HAI-MCP stores this as a float, and hashes 2 as `2.0`. Imported contracts verify only if hail does too. */
const FLOAT_KEY = "time_limit_hours";

/** Sorted keys, no spaces, and raw UTF-8. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const members = Object.keys(value).sort().filter((key) => value[key] !== undefined).map((key) => {
    const member = value[key];
    const isWholeFloat = key === FLOAT_KEY && Number.isSafeInteger(member);
    return `${JSON.stringify(key)}:${canonicalJson(member)}${isWholeFloat ? ".0" : ""}`;
  });
  return `{${members.join(",")}}`;
}

/** The hash of a contract, an event or a change that the owner approves. */
export function fingerprint(value: unknown): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}
