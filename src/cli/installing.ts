// The work of `hail install` and `hail uninstall`. It stands apart because help and Tab load every command, and this
// loads a parser for each agent's kind of config.

import { dirname } from "node:path";
import { messageOf, usageError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { findInstalled } from "../calls/find_agent.ts";
import { findProgram, hailHome } from "../config/environment.ts";
import { PERSON } from "../config/names.ts";
import { installLink, uninstallLink } from "../setup/install/cli_link.ts";
import { CLAUDE_CODE, type ClientProgram, CLIENTS, PI } from "../setup/install/clients.ts";
import { realPath } from "../setup/install/files.ts";
import { install, uninstall } from "../setup/install/install.ts";
import {
  type ChangeOptions,
  checkFound,
  desktopEntries,
  foundClients,
  type InstallChange,
  type InstallScope,
  preview,
  stepsFor,
  summarized,
} from "../setup/install/plan.ts";
import { Receipts } from "../setup/install/receipts.ts";
import { canBeLive } from "../setup/route_gaps.ts";
import { audited } from "./config_audit.ts";
import type { CliContext } from "./context.ts";
import { offerService } from "./daemon_service.ts";

type Switch = "project" | "projectHint" | "approvals" | "write" | "print" | "dryRun" | "force";
type InstallFlags = Readonly<Partial<Record<Switch, boolean> & { dir: string }>>;

const DEFAULT_LINK_FOLDER = "~/.local/bin";

export const TARGETS: readonly string[] = [...CLIENTS.map(({ target }) => target), "all", "mcp", "cli"];

const PAST: Readonly<Record<InstallChange["action"], string>> = {
  add: "added",
  update: "updated",
  replace: "replaced",
  remove: "removed",
  restore: "restored",
  keep: "unchanged",
};

interface InstallRequest {
  /** Absent where the target is not one program. */
  readonly client?: ClientProgram;
  readonly scope: InstallScope;
}

/** What the target and flags of `install` or `uninstall` stand for. Throws a `usage` error. */
function readInstallRequest(target: string, flags: InstallFlags): InstallRequest {
  const client = CLIENTS.find((client) => client.target === target || client.preset === target);
  if (!client && !TARGETS.includes(target)) {
    const hint = didYouMean(target, TARGETS) || ` Choose from: ${TARGETS.join(", ")}.`;
    throw usageError(`"${target}" is not a target.${hint}`);
  }
  const isAgents = target !== "mcp" && target !== "cli";
  const misfit = [
    flags.project && !isAgents &&
    "--project is for an agent's skill. For a project's .mcp.json, use: mcp --write",
    flags.projectHint && !isAgents && "--project-hint is for an agent, or for all.",
    flags.approvals && (client !== CLAUDE_CODE || flags.project) &&
    "--approvals is only for the target claude-code, without --project.",
    flags.write && target !== "mcp" && "--write is only for the target mcp.",
    flags.dir !== undefined && target !== "cli" && "--dir is only for the target cli.",
    flags.print && target === "cli" && "cli has nothing to print. Use --dry-run.",
    flags.project && client && !client.projectSkills &&
    `${target} reads no skills from a project. Leave out --project.`,
  ].find(Boolean);
  if (misfit) throw usageError(misfit);

  if (target === "mcp") return { scope: { server: flags.write ? "project" : "user" } };
  const scope: InstallScope = flags.project ? { skill: "project" } : { skill: "user", server: "user" };
  return { client, scope: { ...scope, hint: flags.projectHint, approvals: flags.approvals } };
}

/** Runs `work`, whose changes Ctrl-C undoes, and prints a line for each change. */
async function makeChanges(
  cli: CliContext,
  { force = false, dryRun = false }: InstallFlags,
  work: (options: ChangeOptions) => Promise<InstallChange[]>,
): Promise<InstallChange[]> {
  const { environment, runner, terminal } = cli;
  const config = await cli.config();
  const changes = await cli.interruptible((signal) =>
    work({ environment, config, runner, signal, force, dryRun })
  );
  for (const { action, target, label, path, note } of summarized(changes)) {
    const verb = dryRun && action !== "keep" ? `would ${action}` : PAST[action];
    const cells = [verb.padEnd(dryRun ? 13 : 9), target.padEnd(11), label.padEnd(10), path];
    terminal.print(cells.join(" ") + (note ? ` (${note})` : ""));
  }
  return changes;
}

async function putOnPath(cli: CliContext, flags: InstallFlags): Promise<void> {
  const { dir = DEFAULT_LINK_FOLDER } = flags;
  const [link] = await makeChanges(cli, flags, (options) => installLink(dir, options));
  const found = findProgram("hail", cli.environment);
  if (!link || flags.dryRun || (found && realPath(found) === realPath(link.path))) return;
  const problem = found ? `your shell finds ${found} first` : "your shell does not look there";
  cli.warn(`${problem}. Put ${dirname(link.path)} at the front of PATH.`);
}

export async function runInstall(cli: CliContext, flags: InstallFlags, target: string): Promise<void> {
  const { environment, terminal } = cli;
  const { client, scope } = readInstallRequest(target, flags);
  if (target === "cli") return await putOnPath(cli, flags);
  if (target === "mcp" && flags.print && !flags.write) return terminal.print(preview(desktopEntries()));

  const setup = { environment, config: await cli.config() };
  if (client && scope.server && !flags.print) checkFound(client, setup);
  const clients = client ? [client] : flags.write ? [CLAUDE_CODE] : foundClients(setup);
  const steps = clients.flatMap((client) => stepsFor(client, scope, setup));
  if (flags.print) {
    return terminal.print(preview(steps.flatMap(({ part, isRetired }) => isRetired ? [] : part)));
  }

  await makeChanges(cli, flags, (options) => install(steps, options));
  for (const { target, projectSkills } of clients) {
    if (flags.project && !projectSkills) {
      cli.warn(`${target} reads no skills from a project, so it got none.`);
    }
  }
  if (flags.dryRun) return;
  if (scope.skill === "user" && clients.some(canBeLive)) {
    await offerService(cli, "Live sessions work only while the daemon runs.", client === PI);
  }
  const step = await stepToConsulting(cli, target === "all");
  const first = step ? `${step}, since agents can consult only those in the agents file. Then: ` : "";
  terminal.print(`Next: ${first}hail doctor. Restart any agent that is open.`);
}

/** The command that agents still need before they can ask each other. With `mayAsk`, a person is offered that step. */
async function stepToConsulting(cli: CliContext, mayAsk: boolean): Promise<string | undefined> {
  const { exists, agents, path, presets } = await cli.config();
  if (agents.size > 0) return undefined;
  if (exists) return "hail add";
  const names = (await findInstalled(presets, cli.environment)).map(({ name }) => name);
  const isAttended = cli.terminal.isInteractive && cli.caller === PERSON;
  if (!mayAsk || !isAttended || names.length === 0) return "hail init --yes";
  const { confirm } = await import("@clack/prompts");
  const message = `Let your agents consult ${names.join(", ")}?`;
  if (await confirm({ message }) !== true) return "hail init";
  const { createConfig } = await import("../setup/edit_config.ts");
  await audited(cli, "install", () => createConfig(path, names));
  cli.terminal.print(`Wrote ${path} with ${names.join(", ")}.`);
}

/** A program that is open keeps what it has loaded, and would go on sending what is said in it. */
async function releaseOpenPrograms(cli: CliContext, changes: readonly InstallChange[]): Promise<void> {
  const programs = CLIENTS.filter((client) => changes.some(({ target }) => target === client.target));
  try {
    if (programs.some(canBeLive) && statOrNothing(`${hailHome(cli.environment)}/hail.db`)) {
      const { unsharePrograms } = await import("../live/unshare_programs.ts");
      const presets = programs.map(({ preset }) => preset);
      const names = await cli.interruptible((signal) => unsharePrograms(presets, cli, signal));
      if (names.length > 0) cli.terminal.remark(`still open, and now not shared: ${names.join(", ")}.`);
    }
  } catch (error) {
    cli.warn(`live sessions that are open may still be shared: ${messageOf(error)}`);
  }
  cli.terminal.remark("restart any agent that is open. Until then it keeps what it has loaded of hail's.");
}

export async function runUninstall(cli: CliContext, flags: InstallFlags, target: string): Promise<void> {
  const { client, scope } = readInstallRequest(target, flags);
  const changes = await makeChanges(cli, flags, (options) => {
    if (target === "cli") return uninstallLink(flags.dir ?? DEFAULT_LINK_FOLDER, options);
    // Every program is undone, not only those found, because a program may have gone and left its files.
    const clients = client ? [client] : CLIENTS;
    // What --approvals added goes with the mod, whether or not the flag is repeated.
    const whole = { ...scope, approvals: scope.skill === "user" };
    return uninstall(clients.flatMap((client) => stepsFor(client, whole, options)), options);
  });
  if (changes.length > 0) {
    if (scope.skill === "user" && target !== "cli" && !flags.dryRun) await releaseOpenPrograms(cli, changes);
    return;
  }
  cli.terminal.print(`Nothing of hail's is installed there${target === "all" ? "" : ` for ${target}`}.`);
  const { files, links } = new Receipts(cli.environment);
  const elsewhere = [...target === "cli" ? links.keys() : files.keys()];
  if (elsewhere.length === 0) return;
  const heading = "hail has installed these. To remove one, give the target and flags of its install:";
  cli.terminal.print([heading, ...elsewhere].join("\n  "));
}
