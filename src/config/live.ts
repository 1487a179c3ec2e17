// The settings for live sessions.

import { liesIn } from "../base/files.ts";
import { loadSection } from "./agents_file.ts";
import { absolutePath, type Environment } from "./environment.ts";
import * as field from "./fields.ts";
import { interpret } from "./toml_file.ts";

export interface LiveSettings {
  /** Whether sessions are shared unasked: all, none, or those in or below these folders. */
  readonly share: boolean | readonly string[];
}

const EXPECTED = 'true, false, or a list of folders that start with / or ~/, such as ["~/code/shop"]';
const folders = field.listOf(field.rootedPath, EXPECTED);
const share: field.Field<LiveSettings["share"]> = {
  expected: EXPECTED,
  read: (value) => typeof value === "boolean" ? value : folders.read(value),
};

export function readLiveSettings(table: unknown = {}): LiveSettings {
  return { share: field.readClosedTable(table, { share }, ["live"]).share ?? false };
}

export function loadLiveSettings(environment: Environment): Promise<LiveSettings> {
  return loadSection(environment, (file) => interpret(file, (root) => readLiveSettings(root.live)));
}

export function sharesFolder({ share }: LiveSettings, dir: string, environment: Environment): boolean {
  if (typeof share === "boolean") return share;
  return share.some((folder) => liesIn(absolutePath(folder, environment), dir));
}
