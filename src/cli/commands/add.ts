import { HailError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { askableAgents, mayAskPresets } from "../../calls/askable_agents.ts";
import { parseConfig } from "../../config/config.ts";
import { configPath } from "../../config/environment.ts";
import { Presets } from "../../config/presets.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import { checkPrintable, parseSetting } from "../../setup/agent_settings.ts";
import { addAgent, changeAgent, hasAgent } from "../../setup/edit_config.ts";
import type { AddFlags } from "../catalog/flags.ts";
import type { Draft } from "../prompts.ts";
import type { Session } from "../session.ts";

function basicsOf({ preset, host, command }: Draft): string[][] {
  return Object.entries({ preset, host, command })
    .flatMap(([key, value]) => value ? [[key, checkPrintable(key, value)]] : []);
}

async function change(session: Session, path: string, name: string, changes: JsonObject): Promise<void> {
  (await changeAgent(path, name, changes)).warnings.forEach(session.warn);
  session.terminal.print(`Set ${Object.keys(changes).join(", ")} for ${name} in ${path}.`);
}

export async function run(session: Session, flags: AddFlags, given?: string): Promise<void> {
  const { environment, terminal, warn } = session;
  const path = configPath(environment);
  const settings = (flags.set ?? []).map(parseSetting);
  const file = readSettingsFile(path) ?? { path, text: "" };
  if (given && settings.length > 0 && !flags.preset && hasAgent(file, given)) {
    return await change(session, path, given, Object.fromEntries([...basicsOf(flags), ...settings]));
  }

  const presets = new Presets(path);
  const impliedPreset = flags.command ? "command" : presets.names().find((name) => name === given);
  let draft: Draft = { ...flags, name: given, preset: flags.preset ?? impliedPreset };
  const isComplete = draft.name && draft.preset &&
    (!["command", "acp"].includes(draft.preset) || draft.command);
  if (!isComplete && terminal.isInteractive) {
    draft = await (await import("../prompts.ts")).completeAgent(draft, presets);
  }

  const { name, preset } = draft;
  if (!name || !preset) {
    throw new HailError("usage", "give a name and a preset, as in: hail add reviewer --preset claude");
  }
  const before = await parseConfig(file);
  const onPath = mayAskPresets(before, session.caller)
    ? (await askableAgents(before, environment, session.caller)).map(({ name }) => name)
    : [];
  const config = await addAgent(path, name, Object.fromEntries([...basicsOf(draft), ...settings]), onPath);
  config.warnings.forEach(warn);
  session.warnIfHidesCommand(name);
  terminal.print(`Added ${name} to ${path}.`);
  const others = onPath.filter((other) => other !== name && config.agents.has(other));
  if (others.length > 0) {
    terminal.print(`Also added what is on PATH, so that it goes on working: ${others.join(", ")}.`);
  }
  terminal.print(`Next: hail doctor, then hail ${name} "Say hello"`);
}
