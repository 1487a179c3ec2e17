import { configPath } from "../../config/environment.ts";
import { Presets } from "../../config/presets.ts";
import { HailError } from "../../errors.ts";
import { checkPrintable, parseSetting } from "../../setup/agent_settings.ts";
import { addAgent } from "../../setup/edit_config.ts";
import type { Draft } from "../prompts.ts";
import type { AddFlags } from "../catalog/flags.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, flags: AddFlags, given?: string): Promise<void> {
  const { environment, terminal, warn } = session;
  const path = configPath(environment);
  const settings = (flags.set ?? []).map(parseSetting);
  const presets = new Presets(path);
  const impliedPreset = flags.command ? "command" : presets.names().find((name) => name === given);
  let draft: Draft = { ...flags, name: given, preset: flags.preset ?? impliedPreset };
  const isComplete = draft.name && draft.preset &&
    (!["command", "acp"].includes(draft.preset) || draft.command);
  if (!isComplete && terminal.isInteractive) {
    draft = await (await import("../prompts.ts")).completeAgent(draft, presets);
  }

  const { name, preset, host, command } = draft;
  if (!name || !preset) {
    throw new HailError("usage", "give a name and a preset, as in: hail add reviewer --preset claude");
  }
  const basics = Object.entries({ preset, host, command })
    .flatMap(([key, value]) => value ? [[key, checkPrintable(key, value)]] : []);
  const config = await addAgent(path, name, Object.fromEntries([...basics, ...settings]));
  config.warnings.forEach(warn);
  session.warnIfHidesCommand(name);
  terminal.print(`Added ${name} to ${path}.\nNext: hail doctor, then hail ${name} "Say hello"`);
}
