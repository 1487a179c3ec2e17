import type { JsonObject } from "../base/text/json.ts";
import * as field from "./fields.ts";
import { type Field, InvalidSetting, readClosedTable } from "./fields.ts";

/** What one call may set in its agent's program. Each is a placeholder of the presets that can honour it. */
export const OPTION_NAMES = [
  "model",
  "provider",
  "max_turns",
  "source",
  "preload_skills",
  "toolsets",
] as const;
export type OptionName = (typeof OPTION_NAMES)[number];
export type Options = Readonly<Partial<Record<OptionName, string>>>;

/** A named set of options for a call. */
export interface Profile {
  readonly name: string;
  readonly description: string;
  readonly options: Options;
  readonly timeoutSeconds?: number;
  /** Only its being empty decides anything: that makes the profile trusted. */
  readonly requireApprovalFor?: readonly string[];
  readonly isProjects: boolean;
}

export const profileName: Field<string> = {
  expected: "a profile's name: up to 64 letters, digits and _.-",
  read: (value) => /^\w[\w.-]{0,63}$/.exec(field.text.read(value) ?? "")?.[0],
};

/** It becomes an argument, so it must not pass for a flag. */
const word: Field<string> = {
  expected: "text in quotes that does not start with a dash",
  read: (value) => /^[^-].*$/.exec(field.nonBlankText.read(value) ?? "")?.[0],
};
const names = field.listOf(word, 'a list of names, such as ["web"]');

const PROFILE_FIELDS = {
  description: field.text,
  skills: names,
  toolsets: names,
  provider: word,
  model: word,
  max_turns: field.count,
  source: word,
  timeout: field.duration,
  require_approval_for: field.listOf(
    field.nonBlankText,
    'a list such as ["delete"], or [] to trust the profile',
  ),
};

export function isTrusted(profile: Profile | undefined): boolean {
  return profile?.requireApprovalFor?.length === 0;
}

/** The options that have a value. */
export function givenOptions(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

function readProfile(name: string, value: unknown, isProjects: boolean): Profile {
  const at = ["profiles", name];
  if (!profileName.read(name)) throw new InvalidSetting(at, `must be ${profileName.expected}.`);
  const values = readClosedTable(value, PROFILE_FIELDS, at);
  const { description = "", model, provider, source } = values;
  const options = givenOptions({
    model,
    provider,
    source,
    max_turns: values.max_turns?.toString(),
    preload_skills: values.skills?.join(",") || undefined,
    toolsets: values.toolsets?.join(",") || undefined,
  });
  const { timeout: timeoutSeconds, require_approval_for: requireApprovalFor } = values;
  return { name, description, options, timeoutSeconds, requireApprovalFor, isProjects };
}

/** Reads the `[profiles]` table. Throws `InvalidSetting`. */
export function readProfiles(tables: JsonObject, isProjects: boolean): Map<string, Profile> {
  return new Map(Object.entries(tables).map(([name, value]) => [name, readProfile(name, value, isProjects)]));
}
