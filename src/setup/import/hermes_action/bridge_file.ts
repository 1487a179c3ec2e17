import { isNode, LineCounter, parseDocument } from "yaml";
import { HailError, messageOf } from "../../../base/errors.ts";
import { isObject, type JsonObject } from "../../../base/text/json.ts";
import {
  count,
  type Field,
  type Fields,
  InvalidSetting,
  type KeyPath,
  listOf,
  nonBlankText,
  oneOf,
  readField,
  readTable,
  unknownKey,
  type Values,
} from "../../../config/fields.ts";
import { readSettingsFile } from "../../../config/settings_file.ts";
import type { Warn } from "../additions.ts";

const name: Field<string> = { ...nonBlankText, expected: "text" };
const number: Field<number> = {
  expected: "a whole number above 0",
  read: (value) => typeof value === "string" ? count.read(Number(value.replaceAll("_", ""))) : undefined,
};
const list = listOf(name, "a list, such as [one, two]");
const names: Field<readonly string[]> = {
  ...list,
  read: (value) => list.read(typeof value === "string" ? list.fromText!(value) : value),
};
const section: Field<JsonObject> = {
  expected: "settings on the lines below it, each indented and written as key: value",
  read: (value) => isObject(value) ? value : undefined,
};

const ROOT = { runtime: section, defaults: section, presets: section, policy: section };
const RUNTIME = {
  adapter: oneOf("hermes-cli"),
  command: name,
  max_context_bytes: number,
  timeout_seconds: number,
};
const CALL = { source: name, max_turns: number, provider: name, model: name };
const DEFAULTS = { mode: oneOf("plan", "draft", "execute", "request-approval"), preset: name, ...CALL };
// An empty require_approval_for grants trust, so only a real list will do there.
const PRESET = { description: name, skills: names, toolsets: names, ...CALL, require_approval_for: list };
const POLICY = { yolo: name, require_approval_for: list };

export type BridgePreset = Values<typeof PRESET>;

/** One of hermes-action-bridge's YAML files, with only the keys that it sets. */
export interface BridgeFile {
  readonly path: string;
  readonly runtime: Values<typeof RUNTIME>;
  readonly defaults: Values<typeof DEFAULTS>;
  readonly presets: ReadonlyMap<string, BridgePreset>;
  readonly isYolo: boolean;
  /** The list for the presets that have none of their own. */
  readonly requireApprovalFor?: readonly string[];
}

export function emptyBridgeFile(path: string): BridgeFile {
  return { path, runtime: {}, defaults: {}, presets: new Map(), isYolo: false };
}

function settingsIn(path: string, root: unknown, warnAt: (at: KeyPath, problem: string) => void): BridgeFile {
  function read<F extends Fields>(value: unknown, fields: F, ...at: string[]): Values<F> {
    const entries = Object.entries(readField(value ?? {}, section, at));
    const given = entries.filter(([, entry]) => entry !== null && entry !== "");
    const { values, others } = readTable(Object.fromEntries(given), fields, at);
    for (const [key] of others) warnAt([...at, key], unknownKey(key, Object.keys(fields)));
    return values;
  }
  const { runtime, defaults, presets = {}, policy } = read(root, ROOT);
  const { yolo = "false", require_approval_for } = read(policy, POLICY, "policy");
  return {
    path,
    runtime: read(runtime, RUNTIME, "runtime"),
    defaults: read(defaults, DEFAULTS, "defaults"),
    presets: new Map(Object.entries(presets).map(([key, own]) => [key, read(own, PRESET, "presets", key)])),
    isYolo: !/^(false|no|off)$/i.test(yolo),
    requireApprovalFor: require_approval_for,
  };
}

/** Undefined if there is no such file. Throws a `config` error that gives the line. */
export function readBridgeFile(path: string, warn: Warn): BridgeFile | undefined {
  const file = readSettingsFile(path);
  if (!file) return undefined;
  // Text that was copied from a web page has no-break spaces, which YAML takes for part of a key.
  const text = file.text.replaceAll("\u00a0", " ");
  const lineCounter = new LineCounter();
  // Scalars stay as they are spelt, so that a model called 4.10 does not become 4.1.
  const document = parseDocument(text, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    lineCounter,
    prettyErrors: false,
    logLevel: "error",
  });
  const placeOf = (offset = 0): string => `${path}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    throw new HailError(
      "config",
      `${placeOf(error.pos[0])}: invalid YAML: ${error.message}. Correct that line.`,
    );
  }
  function finding(at: KeyPath, problem: string): string {
    const node = document.getIn(at, true);
    return `${isNode(node) ? placeOf(node.range?.[0]) : path}: ${at.join(".") || "the file"} ${problem}`;
  }
  try {
    return settingsIn(path, document.toJS(), (at, problem) => warn(finding(at, problem)));
  } catch (cause) {
    const message = cause instanceof InvalidSetting
      ? finding(cause.at, cause.problem)
      : `${path}: invalid YAML: ${messageOf(cause)}.`;
    throw new HailError("config", message, { cause });
  }
}
