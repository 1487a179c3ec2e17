// A tool's input and output as the journal keeps them: masked, and with the middle of a long text left out.

import type { Event } from "../../base/event.ts";
import { splitsCharacter } from "../../base/text/characters.ts";
import { parseJson } from "../../base/text/json.ts";
import { maskCutSecret } from "../../base/text/mask_secrets.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { type MaskedEvent, maskedEvent, SECRET_UNITS } from "../../store/events.ts";
import { masked } from "../../store/messages.ts";

/** The start and the end, between which a line says that about `leftOut` characters are missing. */
function joinedEnds(start: string, end: string, leftOut: number): string {
  return `${start}\n[hail left out ${leftOut} characters]\n${end}`;
}

function startOf(text: string, units: number): string {
  return text.slice(0, units - Number(splitsCharacter(text, units)));
}

function endOf(text: string, units: number): string {
  const at = Math.max(0, text.length - units);
  return text.slice(at + Number(splitsCharacter(text, at)));
}

/** For a text that is already masked. The end is kept too, since that is where a command says why it failed. */
function withoutMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return joinedEnds(startOf(text, limit / 2), endOf(text, limit / 2), text.length - limit);
}

function maskedOutput(text: string, limit: number): string {
  const read = limit / 2 + 2 * SECRET_UNITS;
  if (text.length <= 2 * read) return withoutMiddle(masked(plainText(text)), limit);
  const start = masked(plainText(maskCutSecret(text.slice(0, read))));
  // What is read of the end may begin inside a secret, which then does not look like one.
  const end = masked(plainText(text.slice(-read))).slice(SECRET_UNITS);
  return joinedEnds(startOf(start, limit / 2), endOf(end, limit / 2), text.length - limit);
}

/** Undefined unless `json` is JSON. */
function withStrings(json: string, change: (text: string) => string): string | undefined {
  const { value } = parseJson(json);
  return JSON.stringify(value, (_, part) => typeof part === "string" ? change(part) : part);
}

/** It stays JSON unless it is too long even with each of its strings cut. */
function maskedInput(json: string, limit: number): string {
  // Escapes can hide a secret from a look at the whole, and only the whole shows a value beside its name.
  const whole = masked(plainText((json.includes("\\") && withStrings(json, masked)) || json));
  if (whole.length <= limit) return whole;
  const cut = withStrings(whole, (text) => withoutMiddle(text, limit)) ?? whole;
  return withoutMiddle(cut, 4 * limit);
}

/** An event other than text, as it may be stored. `limit` is an even number of UTF-16 units. */
export function maskedStep(event: Event, limit: number): MaskedEvent {
  const mask = event.kind === "tool_start" || event.kind === "permission" ? maskedInput : maskedOutput;
  return { ...maskedEvent({ ...event, text: "" } as Event), text: mask(event.text, limit) } as MaskedEvent;
}
