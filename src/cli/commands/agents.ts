// The commands that list and edit what the agents file holds.

import { posix } from "node:path";
import { usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { type JsonObject, valueAt } from "../../base/text/json.ts";
import {
  askableAgents,
  findInstalled,
  mayAskPresets,
  missingConfig,
  NO_AGENTS_YET,
} from "../../calls/find_agent.ts";
import { listProfiles, profileLine } from "../../calls/list_profiles.ts";
import { ADVICE_REMARKS, adviceEnforcement, type Agent } from "../../config/agent.ts";
import { uncheckedSettings } from "../../config/agents_file.ts";
import { parseConfig } from "../../config/config.ts";
import { absolutePath, configPath } from "../../config/environment.ts";
import { Presets } from "../../config/presets.ts";
import { remoteHost } from "../../config/read_agent.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import { CONFIG_FLAG, defineCommand, flag, JSON_FLAG, oneWord, optionalWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import type { AgentDraft } from "../prompts.ts";
import type { Terminal } from "../terminal.ts";

const FOUND_ON_PATH = "these are on PATH, for you alone. To let agents ask them too: hail add NAME";

function agentJson(agent: Agent): object {
  return {
    name: agent.name,
    preset: agent.preset.name,
    host: agent.host,
    description: agent.description || undefined,
    skills: agent.skills.length > 0 ? agent.skills : undefined,
    cost: agent.cost,
    advice_enforced: adviceEnforcement(agent) === "enforced",
    advice: adviceEnforcement(agent),
    forced_command: agent.target.kind === "pinned",
    max_calls_per_day: agent.maxCallsPerDay,
  };
}

export function agentLine(agent: Agent): string {
  const facts = [
    agent.skills.length > 0 && `skills: ${agent.skills.join(", ")}`,
    `cost: ${agent.cost}`,
    ADVICE_REMARKS[adviceEnforcement(agent)],
  ].filter(Boolean);
  const columns = [agent.name.padEnd(16), agent.preset.name.padEnd(9), (agent.host ?? "local").padEnd(16)];
  return `${columns.join(" ")} ${agent.description.replace(/\s+/g, " ")} [${facts.join("; ")}]`;
}

/** The agents that the caller can ask. Unless `isQuiet`, it remarks if they are not from the agents file. */
export async function listedAgents(cli: CliContext, isQuiet = false): Promise<Agent[]> {
  const config = await cli.config();
  const agents = await askableAgents(config, cli.environment, cli.caller);
  if (agents.length === 0 && !config.exists) throw missingConfig(config);
  if (config.agents.size === 0 && !isQuiet) {
    cli.terminal.remark(agents.length === 0 ? NO_AGENTS_YET : FOUND_ON_PATH);
  }
  return agents;
}

export const listCommand = defineCommand({
  synopsis: "list",
  brief: "List the agents",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  async run(cli, { json }) {
    const agents = await listedAgents(cli, json);
    for (const agent of agents) cli.terminal.show(json, agentJson(agent), agentLine(agent));
  },
});

export const profilesCommand = defineCommand({
  synopsis: "profiles",
  brief: "List the sets of options that --profile chooses from",
  access: "read",
  needs: "files",
  flags: { config: CONFIG_FLAG, json: JSON_FLAG },
  async run(cli, { json }) {
    const services = await cli.services();
    const profiles = await listProfiles(services);
    for (const profile of profiles) cli.terminal.show(json, profile, profileLine(profile));
    if (profiles.length > 0 || json) return;
    cli.terminal.remark(`no profiles yet. Add one as [profiles.NAME] in ${services.config.path}`);
  },
});

function offer(presetNames: readonly string[], terminal: Terminal): void {
  if (presetNames.length > 0) terminal.print("Found on this machine, and ready to add:");
  for (const name of presetNames) terminal.print(`  hail add ${name}`);
}

async function unusedPresets(cli: CliContext): Promise<string[]> {
  const { agents, presets } = await cli.config();
  const used = new Set(agents.values().map(({ preset }) => preset.name));
  const found = await findInstalled(presets, cli.environment);
  return found.map(({ name }) => name).filter((name) => !used.has(name));
}

export const initCommand = defineCommand({
  synopsis: "init",
  brief: "Write the agents file, and offer the agents found here",
  access: "all",
  needs: "files",
  editsConfig: true,
  flags: { yes: { ...flag.switch("Add all the agents that are found, without asking"), short: "y" } },
  async run(cli, { yes }) {
    const { environment, terminal } = cli;
    const path = configPath(environment);
    if (statOrNothing(path)) {
      terminal.print(`${path} is already there. Add agents to it with: hail add`);
      // A broken file or preset is for the commands that need it to report.
      return offer(await unusedPresets(cli).catch(() => []), terminal);
    }

    const found = await findInstalled(new Presets(path), environment);
    const foundNames = found.map(({ name }) => name);
    let chosen = yes ? foundNames : [];
    if (!yes && terminal.isInteractive && found.length > 0) {
      chosen = await (await import("../prompts.ts")).chooseAgents(found);
    }
    const { createConfig } = await import("../../setup/edit_config.ts");
    await createConfig(path, chosen);

    terminal.print(`Wrote ${path}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}.`);
    offer(foundNames.filter((name) => !chosen.includes(name)), terminal);
    if (chosen.length > 0) terminal.print(`Next: hail doctor, then hail ${chosen[0]} "Say hello"`);
    if (found.length === 0) {
      terminal.print(
        "No agent program is on PATH. To add one on a server: hail add vps --preset hermes --host my-vps",
      );
    }
  },
});

/** A folder on this machine is written in full, since the agent is later asked from anywhere. */
function lastingFolder(cwd: string, host: unknown, { environment, warn }: CliContext): string {
  if (remoteHost(host)) return cwd;
  const folder = posix.normalize(absolutePath(cwd, environment));
  if (!statOrNothing(folder)?.isDirectory) warn(`there is no folder ${folder} yet. Make it before you ask.`);
  return cwd.startsWith("~") ? cwd : folder;
}

/** The agent's table: what the flags say, and over that what --set does. */
async function tableOf(
  { preset, host, command }: AgentDraft,
  cwd: string | undefined,
  settings: JsonObject,
): Promise<JsonObject> {
  const { checkPrintable } = await import("../../setup/edit_config.ts");
  const basics = Object.entries({ preset, host, command, cwd })
    .flatMap(([key, value]) => value ? [[key, checkPrintable(key, value)]] : []);
  return { ...Object.fromEntries(basics), ...settings };
}

export const addCommand = defineCommand({
  synopsis: "add <name>",
  brief: "Add an agent, or change one",
  usage: ["<name> [flags]"],
  description: "Add an agent. On a terminal, hail asks for what is missing.\n" +
    "With --set or --cwd and no --preset, it changes an agent that is already there.",
  access: "all",
  needs: "files",
  editsConfig: true,
  flags: {
    preset: flag.text(
      "preset",
      "How to run it: claude, codex, hermes, command and others. The default is the preset of that name",
    ),
    host: flag.text("alias", "The SSH host that it runs on"),
    cwd: flag.text("folder", "The folder that it runs in, on its own machine"),
    command: flag.text("line", "For the command preset: a shell command that reads the message on stdin"),
    set: flag.list("key=value", "Any other setting"),
  },
  words: optionalWord("name", "What to call it"),
  async run(cli, flags, given?: string) {
    const { environment, terminal, warn } = cli;
    const path = configPath(environment);
    const { addAgent, changeAgent, hasAgent, parseSetting } = await import("../../setup/edit_config.ts");
    const settings = Object.fromEntries((flags.set ?? []).map(parseSetting));
    const file = readSettingsFile(path) ?? { path, text: "" };
    if (given && (flags.set || flags.cwd) && !flags.preset && hasAgent(file, given)) {
      const host = flags.host ?? valueAt(uncheckedSettings(environment), "agents", given, "host");
      const changes = await tableOf(flags, flags.cwd && lastingFolder(flags.cwd, host, cli), settings);
      (await changeAgent(path, given, changes)).warnings.forEach(warn);
      return terminal.print(`Set ${Object.keys(changes).join(", ")} for ${given} in ${path}.`);
    }

    const presets = new Presets(path);
    const impliedPreset = flags.command ? "command" : presets.names().find((name) => name === given);
    let draft: AgentDraft = { ...flags, name: given, preset: flags.preset ?? impliedPreset };
    const isComplete = draft.name && draft.preset &&
      (!["command", "acp"].includes(draft.preset) || draft.command);
    if (!isComplete && terminal.isInteractive) {
      draft = await (await import("../prompts.ts")).completeAgent(draft, presets);
    }

    const { name, preset } = draft;
    if (!name || !preset) {
      throw usageError("give a name and a preset, as in: hail add reviewer --preset claude");
    }
    const before = await parseConfig(file);
    const onPath = mayAskPresets(before, cli.caller)
      ? (await askableAgents(before, environment, cli.caller)).map(({ name }) => name)
      : [];
    const cwd = flags.cwd && lastingFolder(flags.cwd, draft.host, cli);
    const config = await addAgent(path, name, await tableOf(draft, cwd, settings), onPath);
    config.warnings.forEach(warn);
    cli.warnIfHidesCommand(name);
    terminal.print(`Added ${name} to ${path}.`);
    const others = onPath.filter((other) => other !== name && config.agents.has(other));
    if (others.length > 0) {
      terminal.print(`Also added what is on PATH, so that it goes on working: ${others.join(", ")}.`);
    }
    terminal.print(`Next: hail doctor, then hail ${name} "Say hello"`);
  },
});

export const removeCommand = defineCommand({
  synopsis: "remove <agent>",
  brief: "Remove an agent",
  access: "all",
  needs: "files",
  editsConfig: true,
  words: oneWord("agent", "Its name"),
  async run({ environment, terminal }, _flags, name) {
    const path = configPath(environment);
    if (!statOrNothing(path)) throw missingConfig({ path });
    const { removeAgent } = await import("../../setup/edit_config.ts");
    await removeAgent(path, name);
    terminal.print(`Removed ${name} from ${path}.`);
  },
});
