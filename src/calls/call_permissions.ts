// A running call's permission prompts: how they are answered, and how its waits for the person are counted.

import type { Outcome } from "../agents/outcome.ts";
import type { Permissions } from "../agents/permissions.ts";
import type { Run } from "../agents/run_agent.ts";
import type { ProblemFacts } from "../base/outcome.ts";
import { toolName } from "../base/tool_name.ts";
import { passesOnPrompts } from "../config/agent.ts";
import { runsIn } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import type { CallPrompts, PersonsTerminal } from "../decisions/call_prompts.ts";
import { markWaiting } from "../runner/wait_marks.ts";
import { markRemoteWait, waitsForPerson } from "../store/asks.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import type { Plan } from "./plan.ts";

export function permissionsOf(
  plan: Plan,
  services: Services,
  openTerminal?: () => Promise<PersonsTerminal>,
): Permissions | undefined {
  const { allowances, permissions: level } = plan.settings;
  const { agent: { name: agent, host, parser }, origin: { thread }, fresh: { job } } = plan;
  if (!allowances) return undefined;
  if (allowances.includes("full") && parser === "acp") {
    return {
      edits: true,
      ask: () => Promise.resolve(true),
    };
  }
  const edits = allowances.includes("edit");
  if (!allowances.includes("ask")) return { edits };
  const folder = job.cwd ?? (host ? "its home folder" : services.environment.cwd);
  const prompter = {
    agent,
    thread,
    host,
    folder,
    unanswered: "rejected",
    isChosen: level === "ask",
  } as const;
  let loaded: Promise<CallPrompts> | undefined;
  const prompts = (): Promise<CallPrompts> =>
    loaded ??= Promise.all([import("../decisions/call_prompts.ts"), openTerminal?.()])
      .then(([{ CallPrompts }, terminal]) =>
        new CallPrompts({ ...prompter, terminal }, { ...services, isForAgent: true })
      );
  return {
    edits,
    ask: async (prompt, signal) => await (await prompts()).permission(prompt, signal),
    askQuestion: async (question, signal) => await (await prompts()).question(question, signal),
  };
}

/** The tools that write files, and Codex's shell, whose sandbox then opens the folder. */
const ALLOWED_BY_EDIT = /edit|writ|patch|replace|create|^shell$/i;

/** Why tools were denied that the person did not decline, and what would allow them. */
function blockedReason(
  { agent, origin, settings: { allowances = [], permissions } }: Plan,
  denied: readonly string[],
  unanswered: ReadonlySet<string>,
): { problem: string; facts?: ProblemFacts } {
  const what = `${agent.name} was blocked. It was denied: ${denied.join(", ")}.`;
  if (permissions === "ask") {
    return { problem: `${what} The person did not answer its prompt, or its own settings forbid that.` };
  }
  if (denied.every((tool) => unanswered.has(tool))) {
    return {
      problem: `${what} Its prompt got no answer. To carry on, ask again with --thread ${origin.thread}.`,
    };
  }
  const edits = denied.filter((tool) => ALLOWED_BY_EDIT.test(tool));
  const isEditEnough = edits.length === denied.length;
  const effects = Object.entries({
    edit: (agent.preset.permissions.edit.length > 0 || passesOnPrompts(agent)) &&
      !allowances.includes("edit") && edits.length > 0 &&
      (isEditEnough ? "to write in its folder" : `to allow only ${edits.join(" and ")}`),
    ask: passesOnPrompts(agent) && !allowances.includes("ask") && "to ask you each time",
    full: (agent.preset.permissions.full || agent.parser === "acp") && "to do anything",
  }).filter(([, effect]) => effect);
  if (!effects[0] || allowances.includes("full")) {
    return { problem: `${what} Only its own settings can allow that.` };
  }
  const flags = effects.map(([level, effect]) => `--permissions ${level} ${effect}`);
  // For every call, "full" is named only where nothing less would help.
  const [level] = (!isEditEnough && effects.find(([level]) => level === "ask")) || effects[0];
  // A command, since a table that is written by hand would need its preset, and would hide the other agents on PATH.
  const command = `hail add ${agent.name} --set permissions=${level}`;
  const flagWords = ` Use ${flags.join(", or ")}. For every call: ${command}`;
  const facts = { unblockedBy: effects.map(([level]) => level), advisedLevel: level, flagWords };
  return { problem: `${what}${flagWords}`, facts };
}

/**
 * The run's outcome in the light of its denials, since the program may well exit 0 and sound done. A denial that the
 * caller or the person meant is only a warning.
 */
export function judgeDenials(
  plan: Plan,
  { outcome, denied, declined, unanswered }: Run,
  { warn }: Services,
): Outcome {
  const isReadOnly = plan.settings.allowances === undefined;
  const meant = denied.filter((tool) => isReadOnly || declined.has(tool));
  const [names, why] = isReadOnly
    ? [meant, "This mode is read-only."]
    : [meant.map(toolName), "Its prompt was answered with no."];
  if (meant.length > 0) warn(`${plan.agent.name} was denied: ${names.join(", ")}. ${why}`);
  if (meant.length === denied.length) return outcome;
  const { problem, facts } = blockedReason(plan, denied.filter((tool) => !meant.includes(tool)), unanswered);
  const blocked = { kind: "answered", problem, facts, shortfall: "blocked" } as const;
  // Some programs end their turn at a denial, so that the reply is missing or cut short.
  if (outcome.kind === "failed" && outcome.error.kind === "could_not_run") {
    return { ...blocked, reply: outcome.partial };
  }
  if (outcome.kind === "answered" && (!outcome.problem || outcome.shortfall === "cut")) {
    return { ...outcome, ...blocked, problem: [problem, outcome.problem].join(" ").trim() };
  }
  warn(problem);
  return outcome;
}

/** A span that is shorter than this counts whole or not at all, so that a step of the clock cannot change it. */
const SHORT_MS = 1000;

/**
 * Returns a function that records when the call's remote agent begins and ceases to wait for the person, so that the
 * calls above this one stand still too, here or on the machine that called this one.
 */
export function remoteWaitRecorder(
  ask: number,
  plan: Plan,
  services: Services,
): (isWaiting: boolean) => void {
  let unmark: (() => void) | undefined;
  let recorded = false;
  return (isWaiting) => {
    if (isWaiting) unmark ??= markWaiting(services.environment, plan.origin);
    else {
      unmark?.();
      unmark = undefined;
    }
    if (isWaiting === recorded) return;
    try {
      const journal = services.journal();
      journal.waitingAtMost(BRIEF_WAIT_MS, () => markRemoteWait(journal, ask, isWaiting));
      recorded = isWaiting;
    } catch {
      // The next tick tries again.
    }
  };
}

/**
 * For how many of the last `ms` the call's agent, or one that it has asked in turn, was waiting for the person's answer
 * or approval. The span is long after hail was suspended.
 */
export function timeWaitingForPerson(journal: Journal, { agent, origin }: Plan, ms: number): number {
  const { thread, hop } = origin;
  // What an agent asks through its gateway may come in another thread.
  const anyThread = runsIn(agent) === "gateway";
  const end = journal.clock.now();
  let countedTo = end - ms / 1000;
  const waits = waitsForPerson(journal, { agent: agent.name, thread, hop, anyThread }, countedTo);
  if (ms < SHORT_MS) return waits.some(({ ended }) => ended === undefined) ? ms : 0;
  let seconds = 0;
  for (const { created, ended } of waits) {
    const until = Math.min(ended ?? end, end);
    seconds += Math.max(0, until - Math.max(created, countedTo));
    countedTo = Math.max(countedTo, until);
  }
  return seconds * 1000;
}
