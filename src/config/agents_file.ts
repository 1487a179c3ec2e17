// The one reader of the agents file. Each section of the settings is checked by its own parser, and only when it is
// needed, so a fault in the agents never stops a question to the person, nor the reverse.

import { messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import type { JsonObject } from "../base/text/json.ts";
import { configPath, type Environment, type Variables } from "./environment.ts";
import { readSettingsFile } from "./settings_file.ts";
import { parseToml, type TomlFile } from "./toml_file.ts";

export function readAgentsFile(environment: Environment): TomlFile & { readonly exists: boolean } {
  const path = configPath(environment);
  const file = readSettingsFile(path);
  return { path, text: file?.text ?? "", exists: file !== undefined };
}

/** What `parse` makes of the file. A missing file counts as an empty one. */
export async function loadSection<T>(
  environment: Environment,
  parse: (file: TomlFile, variables: Variables) => Promise<T>,
): Promise<T & { readonly exists: boolean }> {
  const file = readAgentsFile(environment);
  return { ...await parse(file, environment.variables), exists: file.exists };
}

/**
 * The file's tables, unchecked. There are none if it is broken, which whatever needs the settings reports. A file
 * without the text `mentioning` is not worth parsing, and has none either.
 */
export function uncheckedSettings(environment: Environment, mentioning = ""): JsonObject {
  try {
    const file = readAgentsFile(environment);
    return file.text.includes(mentioning) ? parseToml(file) : {};
  } catch {
    return {};
  }
}

/** Settings that follow the edits of the file. A faulty edit leaves the last good ones in force. */
export class ConfigWatcher<T> {
  /** Why the file as it is now cannot be used. */
  problem?: string;
  #version?: string;
  #refreshing = Promise.resolve(false);

  /** `onProblem` is told of each problem once. */
  constructor(
    readonly environment: Environment,
    public current: T,
    private readonly load: () => Promise<T>,
    private readonly onProblem?: (problem: string) => void,
  ) {}

  /** Has the next `refresh` load even an unchanged file, since token files and presets may have changed. */
  markStale(): void {
    this.#version = undefined;
  }

  /** Resolves once any edit so far has been taken in. True if `current` is new. */
  refresh(): Promise<boolean> {
    return this.#refreshing = this.#refreshing.then(() => this.#loadIfEdited());
  }

  async #loadIfEdited(): Promise<boolean> {
    const file = statOrNothing(configPath(this.environment));
    const version = JSON.stringify([file?.ino, file?.size, file?.mtime, file?.ctime]);
    if (version === this.#version) return false;
    this.#version = version;
    try {
      this.current = await this.load();
      this.problem = undefined;
    } catch (error) {
      if (this.problem !== messageOf(error)) this.onProblem?.(messageOf(error));
      this.problem = messageOf(error);
    }
    return this.problem === undefined;
  }
}
