import agy from "../../presets/agy.toml" with { type: "text" };
import claude from "../../presets/claude.toml" with { type: "text" };
import codex from "../../presets/codex.toml" with { type: "text" };
import command from "../../presets/command.toml" with { type: "text" };
import gemini from "../../presets/gemini.toml" with { type: "text" };
import goose from "../../presets/goose.toml" with { type: "text" };
import hermes from "../../presets/hermes.toml" with { type: "text" };
import ollama from "../../presets/ollama.toml" with { type: "text" };
import openclaw from "../../presets/openclaw.toml" with { type: "text" };
import opencode from "../../presets/opencode.toml" with { type: "text" };
import pi from "../../presets/pi.toml" with { type: "text" };
import { parentFolder, statOrNothing } from "./files.ts";
import { isName } from "./names.ts";
import { type Preset, readPreset } from "./preset.ts";
import { interpret, readTomlFile } from "./toml_file.ts";

const BUILT_IN = new Map(
  Object.entries({ hermes, openclaw, claude, codex, agy, gemini, opencode, goose, ollama, pi, command }),
);

/** The built-in presets and the user's own, which win. Each is read only when it is asked for. */
export class Presets {
  readonly folder: string;
  readonly #loaded = new Map<string, Preset>();

  constructor(configPath: string) {
    this.folder = `${parentFolder(configPath)}/presets`;
  }

  names(): string[] {
    const files = statOrNothing(this.folder)?.isDirectory ? [...Deno.readDirSync(this.folder)] : [];
    const own = files.filter(({ name }) => name.endsWith(".toml")).map(({ name }) => name.slice(0, -5));
    return [...new Set([...BUILT_IN.keys(), ...own.filter(isName).sort()])];
  }

  async get(name: string): Promise<Preset | undefined> {
    if (!isName(name)) return undefined;
    if (this.#loaded.has(name)) return this.#loaded.get(name);
    const builtIn = BUILT_IN.get(name);
    const file = readTomlFile(`${this.folder}/${name}.toml`) ??
      (builtIn === undefined ? undefined : { path: `presets/${name}.toml`, text: builtIn });
    if (!file) return undefined;
    const preset = await interpret(file, (root) => readPreset(name, root));
    this.#loaded.set(name, preset);
    return preset;
  }
}
