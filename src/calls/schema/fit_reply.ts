// Finds the JSON in an agent's reply. The text is cut out, never written anew, so that numbers keep their digits.

import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { type JsonObject, parseJson } from "../../base/text/json.ts";
import { violations } from "./violations.ts";

const MOST_CANDIDATES = 20;
const MOST_SHOWN = 10;

export type Fit = { readonly json: string } | { readonly misfits: readonly string[] };

/** The contents of the reply's fenced blocks. */
function fencedIn(reply: string): string[] {
  const blocks: string[] = [];
  let start: number | undefined;
  for (const { 0: fence, index } of reply.matchAll(/(?<![^\n])[ \t]*(?:```|~~~)[^\n]*/g)) {
    if (start !== undefined) blocks.push(reply.slice(start, index));
    start = start === undefined ? index + fence.length : undefined;
  }
  return blocks;
}

/** The outermost pairs of brackets. A part of broken or unfinished JSON must not pass for the answer. */
function bracketedIn(reply: string): string[] {
  const spans: string[] = [];
  let [depth, start, isInString] = [0, 0, false];
  for (let i = 0; i < reply.length; i++) {
    const character = reply[i]!;
    if (isInString) {
      if (character === "\\") i++;
      else isInString = character !== '"' && character !== "\n";
    } else if (character === '"') isInString = depth > 0;
    else if (character === "{" || character === "[") start = depth++ === 0 ? i : start;
    else if ((character === "}" || character === "]") && depth > 0 && --depth === 0) {
      if (standsOut(reply, start, i + 1)) spans.push(reply.slice(start, i + 1));
    }
  }
  return spans;
}

/** Prose has brackets that happen to be JSON, as in `- [ ] to do`, `see [1]` and `row["id"]`. */
function standsOut(reply: string, start: number, end: number): boolean {
  const [before, after] = [reply.slice(Math.max(0, start - 40), start), reply.slice(end, end + 40)];
  const hasOwnPlace = /(?:^|[\n:])[ \t]*$/.test(before) && /^[ \t\r]*(?:\n|$)/.test(after);
  return hasOwnPlace || (!/[\w\])]$/.test(before) && reply.slice(start, end).includes('"'));
}

function judge(candidates: readonly string[], schema: JsonObject): Fit | undefined {
  const judged = [...new Set(candidates.map((text) => text.trim()))].slice(-MOST_CANDIDATES).flatMap(
    (json) => {
      const { value, problem } = parseJson(json);
      return problem ? [] : { json, misfits: violations(value, schema) };
    },
  );
  const fitting = judged.filter(({ misfits }) => misfits.length === 0);
  if (fitting.length > 1) return { misfits: ["It holds several JSON values, and only one may be given."] };
  if (fitting[0]) return { json: fitting[0].json };
  const misfits = judged.sort((a, b) => b.json.length - a.json.length)[0]?.misfits;
  const more = (misfits?.length ?? 0) - MOST_SHOWN;
  return misfits && { misfits: [...misfits.slice(0, MOST_SHOWN), ...more > 0 ? [`And ${more} more.`] : []] };
}

/** The one JSON value in `reply` that fits the schema, or else what is wrong, a line for each fault. */
export function fitReply(reply: string, schema: JsonObject): Fit {
  try {
    const fit = judge([reply], schema) ?? judge([...fencedIn(reply), ...bracketedIn(reply)], schema);
    return fit ?? { misfits: [`It ${parseJson(reply).problem}.`] };
  } catch (error) {
    return { misfits: [`It could not be checked: ${excerpt(messageOf(error), 200)}`] };
  }
}
