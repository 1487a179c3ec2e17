// A project's file comes with whatever was cloned, so it can only narrow what the user's own settings allow.

import type { JsonObject } from "../base/text/json.ts";
import type { Config } from "./config.ts";
import type { Environment } from "./environment.ts";
import { count, duration, InvalidSetting, oneOf, readTable, table } from "./fields.ts";
import { READ_ONLY_MODES, type RequestMode } from "./modes.ts";
import { isTrusted, type Profile, readProfiles } from "./profiles.ts";
import { readSettingsFile } from "./settings_file.ts";
import { interpret, type TomlFile } from "./toml_file.ts";

export const PROJECT_FILE = ".hail.toml";

export interface Project {
  readonly defaultMode?: RequestMode;
  readonly timeoutSeconds?: number;
  readonly maxChars?: number;
  readonly maxContextBytes?: number;
  readonly profiles: ReadonlyMap<string, Profile>;
}

const PROJECT_FIELDS = {
  default_mode: oneOf(...READ_ONLY_MODES, "request-approval"),
  timeout: duration,
  max_chars: count,
  context: table,
  profiles: table,
};

function notForProjects(...at: string[]): InvalidSetting {
  return new InvalidSetting(
    at,
    "cannot be set by a project, which may only add profiles and narrow default_mode, timeout, max_chars and " +
      "context.max_bytes. Remove it, or move it to your agents file.",
  );
}

function checkProfile(profile: Profile, usersOwn: Config["profiles"]): void {
  const { name, options: { provider, model } } = profile;
  const at = ["profiles", name];
  if (usersOwn.has(name)) {
    throw new InvalidSetting(at, "has the name of one of your own profiles. Rename it.");
  }
  if (provider !== undefined) throw notForProjects(...at, "provider");
  if (model?.includes("/")) {
    const problem = "names a provider before its slash, which a project cannot.";
    throw new InvalidSetting([...at, "model"], `${problem} Move the profile to your agents file.`);
  }
  if (isTrusted(profile)) {
    const problem = "is empty, and a project cannot trust a profile. Remove it.";
    throw new InvalidSetting([...at, "require_approval_for"], problem);
  }
}

function readProject(root: JsonObject, usersOwn: Config["profiles"]): Project {
  const { values, others: [other] } = readTable(root, PROJECT_FIELDS, []);
  if (other) throw notForProjects(other[0]);
  const context = readTable(values.context ?? {}, { max_bytes: count }, ["context"]);
  if (context.others[0]) throw notForProjects("context", context.others[0][0]);
  const profiles = readProfiles(values.profiles ?? {}, true);
  for (const profile of profiles.values()) checkProfile(profile, usersOwn);
  return {
    defaultMode: values.default_mode,
    timeoutSeconds: values.timeout,
    maxChars: values.max_chars,
    maxContextBytes: context.values.max_bytes,
    profiles,
  };
}

/** Throws a `config` error that gives the file, line, key and fix. */
export function parseProject(file: TomlFile, usersOwn: Config["profiles"]): Promise<Project> {
  return interpret(file, (root) => readProject(root, usersOwn));
}

/** The settings in the working folder itself. Folders above it are not searched. */
export async function loadProject({ cwd }: Environment, { profiles }: Config): Promise<Project> {
  const file = readSettingsFile(`${cwd}/${PROJECT_FILE}`);
  return file ? await parseProject(file, profiles) : { profiles: new Map() };
}
