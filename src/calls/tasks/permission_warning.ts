// A task has no terminal for its prompts, so what it may not do would otherwise show only once it has ended as blocked.

import { usesPresetCommand } from "../../config/agent.ts";
import { PERSON } from "../../config/names.ts";
import type { Face, Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import type { Plan } from "../plan.ts";

const TEST_SECONDS = 5;

/** Whether the agent's own settings may let it edit. Undefined where hail cannot tell, as on another machine. */
async function mayEditByOwnSettings(
  { agent, folder, fresh: { job: { variables } } }: Plan,
  { runner, config: { secretVariables } }: Services,
): Promise<boolean | undefined> {
  const test = agent.preset.permissions.own_edit;
  if (!test || agent.host !== undefined) return undefined;
  const job = plainJob({
    argv: [SH, "-c", test],
    cwd: folder,
    variables,
    secretVariables,
    timeoutSeconds: TEST_SECONDS,
  });
  // The task has started, so no failure here may keep its id from being printed.
  const run = await collectOutput(runner, job, new AbortController().signal).catch(() => undefined);
  return run?.ending.kind === "exited" ? run.ending.code === 0 : undefined;
}

/** The allowances of a call that gets no more than hail's switch for editing gives, or else undefined. */
function limitedAllowances(
  { agent, settings: { allowances, extraArguments = [] } }: Plan,
): readonly string[] | undefined {
  // A program without a switch for editing needs none. A command or arguments of the user's may hold any switch.
  const isLimited = agent.preset.permissions.edit.length > 0 && usesPresetCommand(agent) &&
    extraArguments.length === 0;
  return isLimited && allowances?.every((allowance) => allowance === "edit") ? allowances : undefined;
}

/** Whether it is known that the call, as a task, could not edit. */
export async function cannotEdit(plan: Plan, services: Services): Promise<boolean> {
  return limitedAllowances(plan)?.length === 0 && await mayEditByOwnSettings(plan, services) === false;
}

/** How the sender gets a task that may edit. Undefined where it has no such choice, or no place for a warning. */
function wayToEdit(task: string, { origin, request }: Plan, face: Face): string | undefined {
  if (origin.sender !== PERSON) {
    return `cancel task ${task} and send it again with mode execute, which the person approves`;
  }
  if (face === "cli") return `run "hail cancel ${task}" and send it again with --permissions edit`;
  if (face === "library") return `cancel task ${task} and send it again with permissions: "edit"`;
  if (face === "page" && !request.thread) return "stop it, and ask again with other permissions";
}

/** Tells the sender at once that its task cannot edit, or cannot run its check itself, and what allows that. */
export async function warnOfMissingPermissions(task: string, plan: Plan, services: Services): Promise<void> {
  const { agent, request, settings: { check } } = plan;
  const { warn, inform = warn } = services;
  const { edit_runs_commands: editRunsCommands } = agent.preset.permissions;
  const [allowances, way] = [limitedAllowances(plan), wayToEdit(task, plan, services.face)];
  if (!allowances || !way || request.isNextTurn) return;

  if (allowances.includes("edit")) {
    if (!check || editRunsCommands || plan.origin.sender !== PERSON || services.face !== "cli") return;
    return inform(
      `${agent.name} may edit, and hail runs the check afterwards. ` +
        "To run tests itself, it needs its own allow rules or --permissions full.",
    );
  }
  const mayEdit = await mayEditByOwnSettings(plan, services);
  if (mayEdit) return;
  const why = mayEdit === false
    ? "since its own settings do not allow that and a task cannot ask"
    : `unless its own settings${agent.host ? ` on ${agent.host}` : ""} allow that`;
  warn(`${agent.name} will not be able to edit files, ${why}. If it should, ${way}.`);
}
