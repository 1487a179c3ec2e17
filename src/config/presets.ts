import acp from "../../presets/acp.toml" with { type: "text" };
import agy from "../../presets/agy.toml" with { type: "text" };
import claude from "../../presets/claude.toml" with { type: "text" };
import codex from "../../presets/codex.toml" with { type: "text" };
import command from "../../presets/command.toml" with { type: "text" };
import copilot from "../../presets/copilot.toml" with { type: "text" };
import gemini from "../../presets/gemini.toml" with { type: "text" };
import goose from "../../presets/goose.toml" with { type: "text" };
import hermes from "../../presets/hermes.toml" with { type: "text" };
import ollama from "../../presets/ollama.toml" with { type: "text" };
import openclaw from "../../presets/openclaw.toml" with { type: "text" };
import opencode from "../../presets/opencode.toml" with { type: "text" };
import pi from "../../presets/pi.toml" with { type: "text" };
import { parentFolder, statOrNothing } from "../base/files.ts";
import { isName } from "./names.ts";
import type { Preset } from "./preset.ts";
import { readPreset } from "./read_preset.ts";
import { readSettingsFile } from "./settings_file.ts";
import { interpret } from "./toml_file.ts";

const BUILT_IN = new Map(
  Object.entries({
    hermes,
    openclaw,
    claude,
    codex,
    agy,
    gemini,
    opencode,
    copilot,
    goose,
    ollama,
    pi,
    acp,
    command,
  }),
);

/** Many agents share a preset, and a server reads its config for every call. */
const lastRead = new Map<string, { readonly text: string; readonly preset: Preset }>();

/** The built-in presets and the user's own, which win. Each is read only when it is asked for. */
export class Presets {
  readonly folder: string;
  readonly #hasFolder: boolean;

  constructor(configPath: string) {
    this.folder = `${parentFolder(configPath)}/presets`;
    this.#hasFolder = statOrNothing(this.folder)?.isDirectory === true;
  }

  names(): string[] {
    const files = this.#hasFolder ? [...Deno.readDirSync(this.folder)] : [];
    const own = files.filter(({ name }) => name.endsWith(".toml")).map(({ name }) => name.slice(0, -5));
    return [...new Set([...BUILT_IN.keys(), ...own.filter(isName).sort()])];
  }

  async get(name: string): Promise<Preset | undefined> {
    if (!isName(name)) return undefined;
    const own = this.#hasFolder ? readSettingsFile(`${this.folder}/${name}.toml`) : undefined;
    const builtIn = BUILT_IN.get(name);
    const file = own ?? (builtIn && { path: `presets/${name}.toml`, text: builtIn });
    if (!file) return undefined;
    const known = lastRead.get(file.path);
    if (known?.text === file.text) return known.preset;
    const preset = await interpret(file, (root) => readPreset(name, root));
    lastRead.set(file.path, { text: file.text, preset });
    return preset;
  }
}
