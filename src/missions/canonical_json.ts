import { isObject } from "../base/text/json.ts";
import { sha256 } from "../base/text/sha256.ts";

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

export function fingerprint(value: unknown): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}
