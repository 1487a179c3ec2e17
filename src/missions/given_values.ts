// Rules for the texts, ids and times that a caller gives.

import { excerpt } from "../base/text/characters.ts";
import { type IdPrefix, isId } from "../store/missions/hai_format.ts";
import { invalidArgs } from "./refusal.ts";

/** Returns the text, trimmed. */
export function requireNonBlank(name: string, text: string): string {
  if (text.trim() === "") throw invalidArgs(`${name} is blank. Fill it in.`);
  return text.trim();
}

export function requireId(name: string, prefix: IdPrefix, id: string): void {
  if (isId(prefix, id)) return;
  throw invalidArgs(
    `${name} "${excerpt(id, 60)}" is not an id. Copy it exactly, as in ${prefix}-20260102T150405-0a1b2c3d.`,
  );
}

export function requireCount(name: string, count: number): void {
  if (count < 1) throw invalidArgs(`${name} is ${count}. Give 1 or more.`);
}

/** What is wrong with the id that a caller chose for a project, device or harness, if anything. */
export function slugProblem(name: string, slug: string): string | undefined {
  if (/^[a-z][a-z0-9-]{1,63}$/.test(slug)) return undefined;
  return `${name} cannot be "${excerpt(slug, 70)}". Use 2 to 64 of a-z, 0-9 and -, starting with a letter.`;
}

export function requireSlug(name: string, slug: string): void {
  const problem = slugProblem(name, slug);
  if (problem) throw invalidArgs(problem);
}

/** For a variable whose value cannot be used. `valid` continues "Set". */
export function fallbackWarning(name: string, given: string, used: string | number, valid: string): string {
  return `${name} is "${excerpt(given, 40)}", so ${used} is used. Set ${valid}.`;
}

export function withoutBlanks(texts: readonly string[]): string[] {
  return texts.map((text) => text.trim()).filter(Boolean);
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** Unix seconds for an ISO 8601 date or time. One without a zone is in this machine's. */
export function parseIsoTime(text: string): number | undefined {
  const [, day, time = "00:00", zone = ""] = ISO_TIME.exec(text) ?? [];
  // Date.parse would take 30 February as a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  const seconds = Date.parse(`${day}T${time}${zone}`) / 1000;
  return Number.isNaN(seconds) ? undefined : seconds;
}

const CLOCK_SKEW_SECONDS = 60;

/** Unix seconds for the argument `name`, which says when something happened. */
export function pastTime(text: string, name: string, now: number): number {
  const seconds = parseIsoTime(text.trim());
  if (seconds === undefined) {
    const next = "Write it as 2026-11-02 or 2026-11-02T14:05:00Z.";
    throw invalidArgs(`${name} is "${excerpt(text, 60)}", which is not a time. ${next}`);
  }
  if (seconds <= now + CLOCK_SKEW_SECONDS) return Math.min(seconds, now);
  throw invalidArgs(`${name} is in the future. Check the time and its zone.`);
}
