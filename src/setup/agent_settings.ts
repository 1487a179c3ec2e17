import { parse } from "smol-toml";
import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import type { Field } from "../config/fields.ts";
import { AGENT_FIELDS } from "../config/read_agent.ts";

const FIELDS = new Map<string, Field<unknown>>(Object.entries(AGENT_FIELDS));
const OWN_FLAGS = ["preset", "host", "command"];

function typedValue(key: string, text: string): unknown {
  const fromText = FIELDS.get(key)?.fromText;
  if (!fromText) return text;
  if (!text.startsWith("[")) return fromText(text);
  try {
    return parse(`list = ${text}`).list;
  } catch {
    throw new HailError("usage", `${key}=${text} is not a list. Write ${key}=a,b or '${key}=["a", "b"]'.`);
  }
}

/** Reads `key=value` as the TOML value that the key takes. */
export function parseSetting(setting: string): [key: string, value: unknown] {
  const [, key, text] = /^([\w-]+)=([^]*)$/.exec(setting) ?? [];
  if (key === undefined || text === undefined) {
    throw new HailError(
      "usage",
      `"${excerpt(setting, 60)}" is not a setting. Write it as in --set timeout=300.`,
    );
  }
  if (OWN_FLAGS.includes(key)) throw new HailError("usage", `give ${key} with --${key}, not with --set.`);
  return [key, typedValue(key, checkPrintable(key, text))];
}

export function checkPrintable(key: string, text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw new HailError("usage", `the value of ${key} holds a control character. Give it on one line.`);
}
