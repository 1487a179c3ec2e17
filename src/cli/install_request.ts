import { HailError } from "../base/errors.ts";
import { didYouMean } from "../base/text/likely_name.ts";
import { type Change, type ChangeOptions, summarized } from "../setup/install/change.ts";
import { CLAUDE_CODE, type Client, CLIENTS } from "../setup/install/clients.ts";
import type { Scope } from "../setup/install/plan.ts";
import type { InstallFlags } from "./catalog/flags.ts";
import type { Session } from "./session.ts";

export const DEFAULT_LINK_FOLDER = "~/.local/bin";

export const TARGETS: readonly string[] = [...CLIENTS.map(({ target }) => target), "all", "mcp", "cli"];

const PAST: Readonly<Record<Change["action"], string>> = {
  add: "added",
  update: "updated",
  replace: "replaced",
  remove: "removed",
  restore: "restored",
  keep: "unchanged",
};

export interface InstallRequest {
  /** Absent where the target is not one program. */
  readonly client?: Client;
  readonly scope: Scope;
}

/** What the target and flags of `install` or `uninstall` stand for. Throws a `usage` error. */
export function readInstallRequest(target: string, flags: InstallFlags): InstallRequest {
  const client = CLIENTS.find((client) => client.target === target || client.preset === target);
  if (!client && !TARGETS.includes(target)) {
    const hint = didYouMean(target, TARGETS) || ` Choose from: ${TARGETS.join(", ")}.`;
    throw new HailError("usage", `"${target}" is not a target.${hint}`);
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
  if (misfit) throw new HailError("usage", misfit);

  if (target === "mcp") return { scope: { server: flags.write ? "project" : "user" } };
  const scope: Scope = flags.project ? { skill: "project" } : { skill: "user", server: "user" };
  return { client, scope: { ...scope, hint: flags.projectHint, approvals: flags.approvals } };
}

/** Does the work so that Ctrl-C takes it back, and prints a line for each change. */
export async function makeChanges(
  session: Session,
  { force = false, dryRun = false }: InstallFlags,
  work: (options: ChangeOptions) => Promise<Change[]>,
): Promise<Change[]> {
  const { environment, runner, terminal } = session;
  const config = await session.config();
  const changes = await session.interruptible((signal) =>
    work({ environment, config, runner, signal, force, dryRun })
  );
  for (const { action, target, label, path, note } of summarized(changes)) {
    const verb = dryRun && action !== "keep" ? `would ${action}` : PAST[action];
    terminal.print(
      `${verb.padEnd(dryRun ? 13 : 9)} ${target.padEnd(11)} ${label.padEnd(10)} ${path}${
        note ? ` (${note})` : ""
      }`,
    );
  }
  return changes;
}
