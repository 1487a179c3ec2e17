// The commands that begin and end missions and leases.

import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { counted } from "../../base/text/amounts.ts";
import { isObject, type JsonObject, listAt, parseJson } from "../../base/text/json.ts";
import { indented } from "../../base/text/quoting.ts";
import { absolutePath } from "../../config/environment.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import type { CheckResult } from "../../missions/contracts/checks.ts";
import { closeMission, type Closure } from "../../missions/contracts/close_mission.ts";
import { type MissionRequest, openMission } from "../../missions/contracts/open_mission.ts";
import { deviceHere } from "../../missions/contracts/agreement.ts";
import { asText, CONSTRAINT_KEYS, misspeltKeys } from "../../missions/contracts/review_terms.ts";
import { requireId } from "../../missions/given_values.ts";
import { releaseLease } from "../../missions/leases.ts";
import { contractLines, driftRows } from "../../missions/status_lines.ts";
import { activeMission, unverifiedAgreement } from "../../store/missions/contracts.ts";
import { summariseDrift } from "../../store/missions/drift_checks.ts";
import {
  countFlag,
  defineCommand,
  type FlagsOf,
  JSON_FLAG,
  listFlag,
  manyWords,
  oneWord,
  secondsFlag,
  switchFlag,
  textFlag,
} from "../command.ts";
import type { CliContext } from "../context.ts";
import { GATE_FLAGS, withConsent } from "./consent.ts";
import { PROJECT_FLAG, show } from "./output.ts";

const OPEN_FLAGS = {
  done: listFlag("text", "A criterion, to be proven with a file"),
  check: listFlag("command", "A criterion that holds when this command passes. You must approve it"),
  allow: listFlag("path", "What may change. The default is the whole project"),
  not: listFlag("text", "A non-goal"),
  artifact: textFlag("text", "What will exist at the end"),
  readOnly: switchFlag("Allow no writing, so that calls run in advice mode"),
  parallel: countFlag("n", "How many may hold a lease at once (1)"),
  timeLimit: secondsFlag("Grant no lease after this long: 1h or more"),
  project: PROJECT_FLAG,
  file: textFlag("file", "Start from this contract, in JSON"),
  ...GATE_FLAGS,
};

function readDraft(name: string, { environment }: CliContext): JsonObject {
  const file = readSettingsFile(absolutePath(name, environment));
  if (!file) throw new HailError("usage", `there is no file ${name}. Correct --file.`);
  const { value: draft, problem } = parseJson(file.text);
  if (problem) throw new HailError("usage", `${name} ${problem}. Write one JSON object, with no comments.`);
  if (!isObject(draft) || !isObject(draft.constraints ?? {}) || !Array.isArray(draft.non_goals ?? [])) {
    throw new HailError(
      "usage",
      `${name} is not a contract. Write one JSON object, in which constraints is an object and non_goals a list.`,
    );
  }
  const problems = [
    ...misspeltKeys(draft, ["objective", "artifact", "owner", "done_criteria", "non_goals", "constraints"]),
    ...CONSTRAINT_KEYS.filter((key) => key in draft).map((key) => `Put ${key} under "constraints".`),
  ];
  if (problems.length === 0) return draft;
  throw new HailError("usage", `${name}: ${problems.join(" ")}`);
}

/** A flag adds to the file's lists, and replaces its other values. */
function requestOf(
  draft: JsonObject,
  flags: FlagsOf<typeof OPEN_FLAGS>,
  objective: string,
  cli: CliContext,
): MissionRequest {
  const { cwd, variables } = cli.environment;
  const given = isObject(draft.constraints) ? draft.constraints : {};
  const done_criteria = [
    ...listAt(draft, "done_criteria").map((item) => isObject(item) ? item : { description: item }),
    ...(flags.done ?? []).map((description) => ({ description })),
    ...(flags.check ?? []).map((check) => ({ description: "The check passes", check })),
  ];
  if (done_criteria.length === 0) {
    throw new HailError("usage", 'say when the mission is done, with --done "…" or --check "command".');
  }
  if (flags.timeLimit !== undefined && flags.timeLimit < 3600) {
    throw new HailError("usage", "a mission gets at least an hour. Give a longer --time-limit, such as 8h.");
  }
  return {
    objective: objective || asText(draft.objective),
    artifact: flags.artifact ?? (asText(draft.artifact) || "The changed project"),
    owner: asText(draft.owner) || variables.USER || variables.LOGNAME || "owner",
    done_criteria,
    non_goals: [...listAt(draft, "non_goals").map(asText), ...flags.not ?? []],
    constraints: {
      ...given,
      project_path: flags.project ?? given.project_path ?? cwd,
      ...(flags.allow && { allowed_paths: [...listAt(given, "allowed_paths"), ...flags.allow] }),
      ...(flags.readOnly && { capabilities: ["read"] }),
      ...(flags.parallel && { max_parallel_sessions: flags.parallel }),
      ...(flags.timeLimit && { time_limit_hours: flags.timeLimit / 3600 }),
    },
    git_hygiene: "exempt",
  };
}

export const openCommand = defineCommand({
  synopsis: 'open "objective" --done "…"',
  brief: "Open a mission in this project",
  access: "work",
  needs: "network",
  flags: OPEN_FLAGS,
  words: manyWords("objective", "The one outcome"),
  async run(cli, flags, ...words) {
    const draft = flags.file === undefined ? {} : readDraft(flags.file, cli);
    const request = requestOf(draft, flags, words.join(" "), cli);
    const services = await cli.services();
    const { contract } = await withConsent(
      cli,
      flags,
      (consent, signal) => openMission(request, consent, services, signal),
    );
    show(cli, flags, contract, contractLines(contract, contract.constraints.project_path).join("\n"));
    if (!flags.json) cli.terminal.remark('put an agent to work with: hail <agent> --mission "…"');
  },
});

function evidenceOf(
  pairs: readonly string[],
  criteria: readonly string[],
  { environment }: CliContext,
): JsonObject {
  const nearest = (path: string): string => {
    const here = absolutePath(path, environment);
    return statOrNothing(here) ? here : path;
  };
  return Object.fromEntries(pairs.map((pair) => {
    const id = criteria.find((id) => pair.startsWith(`${id}=`));
    if (id !== undefined) return [id, { path: nearest(pair.slice(id.length + 1)) }];
    throw new HailError(
      "usage",
      `--evidence ${pair} names no criterion. Give ID=PATH, with one of: ${criteria.join(", ")}.`,
    );
  }));
}

function failureLines({ criterion_id, check, exit_code, timed_out, output }: CheckResult): string {
  const how = timed_out
    ? "outlasted check_timeout under [missions]"
    : exit_code === null
    ? "could not start"
    : `exited ${exit_code}`;
  return `  ${criterion_id}: ${indented(`$ ${check} ${how}\n${output}`.trimEnd())}`;
}

function closureLines(closure: Closure): string[] {
  if (closure.status === "abandoned") return [`${closure.mission_id} is abandoned.`];
  const proof = [
    ...Object.keys(closure.verified_criteria).map((id) => `  ${id}: proven`),
    ...(closure.evidence_warnings ?? []).map(({ criterion_id, message }) =>
      `  ${criterion_id}: but ${message}`
    ),
  ];
  if (closure.status === "completed") return [`${closure.mission_id} is completed.`, ...proof];
  return [
    "The mission is still active.",
    ...proof,
    ...closure.missing_criteria.map((id) => `  ${id}: no evidence. Give --evidence ${id}=PATH`),
    ...closure.invalid_evidence.map(({ criterion_id, message }) => `  ${criterion_id}: ${message}`),
    ...(closure.failed_checks ?? []).map(failureLines),
  ];
}

export const closeCommand = defineCommand({
  synopsis: 'close "summary"',
  brief: "Run the checks and complete the mission, or abandon it",
  access: "work",
  needs: "network",
  flags: {
    evidence: listFlag("id=path", "The file of the project that proves a criterion"),
    abandon: switchFlag("Give the mission up"),
    ...GATE_FLAGS,
  },
  words: manyWords("summary", "What came of it"),
  async run(cli, flags, ...words) {
    const journal = cli.journal();
    const mission = activeMission(journal);
    if (!mission) throw new HailError("not_found", "no mission is active, so there is none to close.");
    if (words.length === 0) {
      throw new HailError("usage", 'say what came of it, as in: hail mission close "It parses"');
    }
    const agreement = unverifiedAgreement(journal, mission);
    const request = {
      mission_id: mission.mission_id,
      contract_version: mission.current_version,
      closure: flags.abandon ? "abandoned" : "completed",
      outcome_summary: words.join(" "),
      evidence: evidenceOf(
        flags.evidence ?? [],
        agreement?.contract.done_criteria.map(({ id }) => id) ?? [],
        cli,
      ),
      device_id: agreement && deviceHere(journal, agreement),
    };
    const services = await cli.services();
    const closure = await withConsent(
      cli,
      flags,
      (consent, signal) => closeMission(request, consent, services, signal),
    );
    const drift = summariseDrift(journal, mission.mission_id);
    const ended = "revoked_sessions" in closure ? closure.revoked_sessions.length : 0;
    const lines = [
      ...closureLines(closure),
      ...(ended > 0 ? [`That revoked ${counted(ended, "lease")}, and ends any call under one.`] : []),
      ...(drift.found.length > 0
        ? [`Drift, which hail did not revert, ${indented(driftRows(drift).join("\n"))}`]
        : []),
    ];
    show(cli, flags, { ...closure, drift }, lines.join("\n"));
    return closure.status === "incomplete" ? EXIT_CODES.other : 0;
  },
});

export const releaseCommand = defineCommand({
  synopsis: "release <lease>",
  brief: "End a lease, and any call that runs under it",
  access: "work",
  needs: "files",
  flags: { json: JSON_FLAG },
  words: oneWord("lease", "An id from hail mission status"),
  run(cli, flags, id) {
    requireId("the lease", "S", id);
    const { lease, eventId } = releaseLease(cli.journal(), id);
    show(cli, flags, lease, eventId ? `${id} is released.` : `${id} had already ended.`);
  },
});
