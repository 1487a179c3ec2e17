// What the bridge's settings are called in hail, for the user's file and for a project's.

import type { JsonObject } from "../../../base/text/json.ts";
import { LARGEST_CONTEXT_BYTES } from "../../../config/config.ts";
import { profileName } from "../../../config/profiles.ts";
import type { Warn } from "../additions.ts";
import type { BridgeFile, BridgePreset } from "./bridge_file.ts";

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
  const { skills, toolsets } = preset;
  return present({
    ...preset,
    skills: skills?.length ? skills : undefined,
    toolsets: toolsets?.length ? toolsets : undefined,
  });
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
export function convertProjectFile(
  file: BridgeFile,
  usersProfiles: readonly string[],
  warn: Warn,
): Converted {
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
    if (usersProfiles.includes(name)) {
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
  const settings = {
    default_mode: mode === "execute" ? undefined : mode,
    timeout: file.runtime.timeout_seconds,
  };
  return { settings: present(settings), profiles, context: contextOf(file, warn) };
}
