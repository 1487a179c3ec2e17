// Checks what an agent says it does against its contract and lease. The first rule that objects decides.

import { isInside } from "../base/platform.ts";
import { excerpt } from "../base/text/characters.ts";
import { type JsonObject, stringAt } from "../base/text/json.ts";
import { maskSecrets } from "../base/text/mask_secrets.ts";
import type { Services } from "../core/services.ts";
import { recordEvent } from "../store/missions/events.ts";
import type { Lease } from "../store/missions/leases.ts";
import { rootOf } from "./contracts/agreement.ts";
import { withoutBlanks } from "./given_values.ts";
import { type ValidLease, validLease } from "./leases.ts";
import { isAllowedPath, relativeTo, resolveGivenPath } from "./project_path.ts";
import { refusingWith } from "./refusal.ts";

const RECORDED_ACTIONS = 100;

export interface ReportedActivity {
  readonly session_id: string;
  readonly activity_step: string;
  readonly criterion_id?: string;
  readonly affected_paths?: readonly string[];
  readonly trace_events?: readonly JsonObject[];
  readonly activity_kind?: string;
  readonly evidence?: JsonObject;
  readonly declares_blocker: boolean;
}

type Verdict = readonly [
  classification: "drift" | "unclear" | "park_candidate" | "blocker" | "in_scope",
  requiredAction: "stop" | "pause" | "request_recontract" | "park" | "continue",
  clause: string | null,
  reason: string,
];

function pathProblem(given: string, valid: ValidLease, services: Services): string | undefined {
  const root = rootOf(services.journal(), valid, valid.lease.device_id, services.environment);
  if (root === undefined) return "the mission has no folder, so no path is in scope";
  const path = resolveGivenPath(root, given, services.environment);
  if (path === undefined) return "a path holds a NUL, or its links form a circle";
  if (!isInside(root, path)) return `${excerpt(path, 300)} is outside the project, ${root}`;
  const allowed = valid.contract.constraints.allowed_paths;
  if (isAllowedPath(relativeTo(root, path), allowed)) return undefined;
  return `${excerpt(path, 300)} is outside allowed_paths (${allowed.join(", ")})`;
}

function judgePaths(paths: readonly string[], valid: ValidLease, services: Services): Verdict | undefined {
  const problem = paths.values().map((path) => pathProblem(path, valid, services)).find(Boolean);
  if (problem) return ["drift", "stop", "constraints.allowed_paths", problem];
}

function judgeActions(actions: readonly string[], { capabilities }: Lease): Verdict | undefined {
  const lacking = actions.filter((action) => !capabilities.includes(action)).flatMap(neededCapabilities)
    .find((needed) => !capabilities.includes(needed));
  if (lacking) return ["drift", "stop", "constraints.capabilities", `the lease does not allow ${lacking}`];
}

function folded(text: string): string {
  return text.toLowerCase().replace(/\s+/g, " ").trim();
}

function judgeStep(activity: ReportedActivity, id: string | null, { contract, lease }: ValidLease): Verdict {
  const step = folded(activity.activity_step);
  if (step === "") return ["unclear", "pause", null, "activity_step is blank"];
  if (!id) return ["unclear", "pause", "done_criteria.reference_required", "the step names no criterion_id"];
  if (!contract.done_criteria.some((criterion) => criterion.id === id)) {
    return ["drift", "stop", "done_criteria.scope", `the contract has no criterion ${excerpt(id, 100)}`];
  }
  if (!lease.criterion_ids.includes(id)) {
    return ["drift", "request_recontract", "session.criterion_ids", `the lease does not cover ${id}`];
  }
  const nonGoal = contract.non_goals.find((text) => step.includes(folded(text)));
  if (nonGoal) return ["park_candidate", "park", "non_goals", `the step names the non-goal "${nonGoal}"`];
  return activity.declares_blocker
    ? ["blocker", "pause", "done_criteria.blocked", "the step says that it is blocked"]
    : ["in_scope", "continue", null, "nothing reported goes against the contract or the lease"];
}

/** Records and returns the verdict. Throws a refusal only for a lease that does not hold. */
export function checkActivity(activity: ReportedActivity, services: Services): JsonObject {
  const journal = services.journal();
  const { session_id, activity_kind = null, evidence = null, trace_events = [] } = activity;
  const unclear = { classification: "unclear", required_action: "pause" };
  const valid = refusingWith(unclear, () => validLease(journal, session_id));
  const paths = withoutBlanks(activity.affected_paths ?? []);
  const actions = withoutBlanks(trace_events.map((event) => stringAt(event, "action") ?? ""));
  const criterion_id = activity.criterion_id?.trim() || null;
  const [classification, required_action, clause, reason] = judgePaths(paths, valid, services) ??
    judgeActions(actions.map((action) => action.toLowerCase()), valid.lease) ??
    judgeStep(activity, criterion_id, valid);

  const { mission_id, contract_version, contract_hash } = valid.contract;
  const verdict = { classification, required_action, clause, reason };
  const result = { ...verdict, session_id, mission_id, contract_version, criterion_id, activity_kind };
  recordEvent(journal, "activity_checked", {
    ...result,
    contract_hash,
    criterion_id: criterion_id && excerpt(criterion_id, 200),
    activity_kind: activity_kind && excerpt(activity_kind, 200),
    activity_step_present: activity.activity_step.trim() !== "",
    declares_blocker: activity.declares_blocker,
    affected_path_count: paths.length,
    trace_action_count: actions.length,
    // An action may be a whole command line, with a token in it.
    trace_actions: actions.slice(0, RECORDED_ACTIONS).map((action) =>
      excerpt(maskSecrets(action), 200).toLowerCase()
    ),
  });
  return { ...result, evidence };
}

const GUARDED = ["commit", "push", "deploy", "delete", "secrets", "force_push", "rm_rf", "write"];
const WRITING = ["edit", "write_file", "edit_file", "apply_patch"];
/** In lower case, as actions are, so `-c` stands for `-C` too. */
const GIT_OPTIONS_WITH_VALUE = ["-c", "--git-dir", "--work-tree"];

function hasFlag(words: readonly string[], letter: string, long: string): boolean {
  return words.some((word) => /^-[a-z]+$/.test(word) ? word.includes(letter) : word.startsWith(`--${long}`));
}

function gitCapability(words: readonly string[]): string | undefined {
  const command = words.find((word, at) =>
    !word.startsWith("-") && !GIT_OPTIONS_WITH_VALUE.includes(words[at - 1] ?? "")
  );
  if (command === "commit") return command;
  if (command !== "push") return undefined;
  return hasFlag(words, "f", "force") || words.some((word) => word.startsWith("+")) ? "force_push" : "push";
}

function capabilityOf(command: string): string | undefined {
  const name = command.replace(/[\s_-]+/g, "_").replace(/^git_/, "");
  if (GUARDED.includes(name)) return name;
  if (WRITING.includes(name)) return "write";
  const [program, ...words] = command.replace(/^sudo\s+/, "").split(/\s+/);
  if (program === "git") return gitCapability(words);
  if (program !== "rm") return undefined;
  return hasFlag(words, "r", "recursive") && hasFlag(words, "f", "force") ? "rm_rf" : "delete";
}

/** What a reported action needs of a lease. The action is in lower case, and is a word or a command line. */
function neededCapabilities(action: string): string[] {
  return action.split(/[;&|\n]/).flatMap((command) => capabilityOf(command.trim()) ?? []);
}
