import { isNode, LineCounter, parseDocument } from "yaml";
import { configError, messageOf } from "../../../base/errors.ts";
import { isObject, type JsonObject } from "../../../base/text/json.ts";
import { LARGEST_CONTEXT_BYTES } from "../../../config/config.ts";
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
import { profileName } from "../../../config/profiles.ts";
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

type BridgePreset = Values<typeof PRESET>;

/** One of hermes-action-bridge's YAML files, with only the keys that it sets. */
interface BridgeFile {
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
    throw configError(`${placeOf(error.pos[0])}: invalid YAML: ${error.message}. Correct that line.`);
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
    throw configError(message, { cause });
  }
}

// What the bridge's settings are called in hail, for the user's file and for a project's.

/** What the bridge does where its files are silent. */
const BUILT_IN = { mode: "plan", preset: "default", max_turns: 30, source: "external-agent" };

export interface Converted {
  /** The agent's keys, or those at the top of a project's file. */
  readonly settings: JsonObject;
  readonly profiles: ReadonlyMap<string, JsonObject>;
  readonly context: JsonObject;
}

function present(table: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(table).filter(([, value]) => value !== undefined));
}

/** To the bridge, an empty list of skills or toolsets asks for nothing. */
function profileOf(preset: BridgePreset): JsonObject {
  const [skills, toolsets] = [preset.skills, preset.toolsets].map((list) => list?.length ? list : undefined);
  return present({ ...preset, skills, toolsets });
}

function wellNamed({ path, presets }: BridgeFile, warn: Warn): [string, BridgePreset][] {
  return [...presets].filter(([name]) => {
    if (profileName.read(name)) return true;
    warn(
      `${path}: the preset "${name}" was not carried over. Give it a name of up to 64 letters, digits, "_", "." and "-", and import again.`,
    );
    return false;
  });
}

function contextOf({ path, runtime: { max_context_bytes: bytes } }: BridgeFile, warn: Warn): JsonObject {
  if (bytes === undefined) return {};
  if (bytes > LARGEST_CONTEXT_BYTES) {
    warn(`${path}: runtime.max_context_bytes became 8 MiB, the most that hail takes.`);
  }
  return { max_bytes: Math.min(bytes, LARGEST_CONTEXT_BYTES) };
}

export function convertUserFile(file: BridgeFile, warn: Warn): Converted {
  const { path, runtime } = file;
  const { mode, preset, ...call } = { ...BUILT_IN, ...file.defaults };
  const presets = new Map(wellNamed(file, warn));
  if (preset === BUILT_IN.preset && !presets.has(preset)) presets.set(preset, {});
  if (!presets.has(preset)) {
    warn(`${path}: defaults.preset was not carried over, because no preset "${preset}" came from this file.`);
  }
  if (file.isYolo) warn(`${path}: policy.yolo was not carried over. Pass --yolo to each call that needs it.`);
  if (file.requireApprovalFor?.length === 0) {
    const trusted = [...presets].filter(([, own]) => own.require_approval_for === undefined);
    for (const [name, own] of trusted) presets.set(name, { ...own, require_approval_for: [] });
    if (trusted.length > 0) {
      const names = trusted.map(([name]) => name).join(", ");
      warn(
        `${path}: policy.require_approval_for is empty, so these are imported as trusted profiles, with which your execute needs no approval: ${names}.`,
      );
    }
  }
  return {
    settings: present({
      preset: "hermes",
      bin: runtime.command,
      timeout: runtime.timeout_seconds,
      default_mode: mode,
      default_profile: presets.has(preset) ? preset : undefined,
      ...call,
    }),
    profiles: new Map([...presets].map(([name, own]) => [name, profileOf(own)])),
    context: contextOf(file, warn),
  };
}

/** Anyone can write a project's file, so nothing that names a program or a provider, or grants trust, is kept. */
export function convertProjectFile(file: BridgeFile, userProfiles: readonly string[], warn: Warn): Converted {
  const { mode, ...otherDefaults } = file.defaults;
  const leftOut = [
    ...file.runtime.command === undefined ? [] : ["runtime.command"],
    ...mode === "execute" ? ["defaults.mode"] : [],
    ...Object.keys(otherDefaults).map((key) => `defaults.${key}`),
    ...file.isYolo ? ["policy.yolo"] : [],
    ...file.requireApprovalFor?.length === 0 ? ["policy.require_approval_for"] : [],
  ];
  const profiles = new Map<string, JsonObject>();
  for (const [name, preset] of wellNamed(file, warn)) {
    if (userProfiles.includes(name)) {
      warn(`${file.path}: presets.${name} was not carried over, because you have a profile of that name.`);
      continue;
    }
    const barred = Object.keys(present({
      provider: preset.provider,
      model: preset.model?.includes("/") || undefined,
      require_approval_for: preset.require_approval_for?.length === 0 || undefined,
    }));
    leftOut.push(...barred.map((key) => `presets.${name}.${key}`));
    const kept = Object.entries(profileOf(preset)).filter(([key]) => !barred.includes(key));
    profiles.set(name, Object.fromEntries(kept));
  }
  if (leftOut.length > 0) {
    const why = "not carried over, because a project's file may not set them";
    warn(`${file.path}: ${why}: ${leftOut.join(", ")}. Put those that you want in your agents file.`);
  }
  const timeout = file.runtime.timeout_seconds;
  const settings = present({ default_mode: mode === "execute" ? undefined : mode, timeout });
  return { settings, profiles, context: contextOf(file, warn) };
}
