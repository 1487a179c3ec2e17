// The commands that begin and end missions and leases, and read their audit chain.

import { EXIT_CODES, HailError, usageError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { counted } from "../../base/text/amounts.ts";
import { excerpt } from "../../base/text/characters.ts";
import { isObject, type JsonObject, listAt, parseJson } from "../../base/text/json.ts";
import { indented } from "../../base/text/quoting.ts";
import { absolutePath } from "../../config/environment.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import { deviceHere } from "../../missions/contracts/agreement.ts";
import type { CheckResult } from "../../missions/contracts/checks.ts";
import { closeMission, type Closure } from "../../missions/contracts/close_mission.ts";
import { type MissionRequest, openMission } from "../../missions/contracts/open_mission.ts";
import { asText, CONSTRAINT_KEYS, misspeltKeys } from "../../missions/contracts/review_terms.ts";
import { requireId } from "../../missions/given_values.ts";
import { releaseLease } from "../../missions/leases.ts";
import { contractLines, driftRows, when } from "../../missions/status_lines.ts";
import { verifyMissions } from "../../missions/verify.ts";
import { activeMission, unverifiedAgreement } from "../../store/missions/contracts.ts";
import { summariseDrift } from "../../store/missions/drift_checks.ts";
import { latestEvents } from "../../store/missions/events.ts";
import { defineCommand, flag, type FlagsOf, JSON_FLAG, manyWords, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { GATE_FLAGS, LISTING_FLAGS, PROJECT_FLAG, withConsent } from "./flags.ts";

const OPEN_FLAGS = {
  done: flag.list("text", "A criterion, to be proven with a file"),
  check: flag.list("command", "A criterion that holds when this command passes. You must approve it"),
  allow: flag.list("path", "What may change. The default is the whole project"),
  not: flag.list("text", "A non-goal"),
  artifact: flag.text("text", "What will exist at the end"),
  readOnly: flag.switch("Allow no writing, so that calls run in advice mode"),
  parallel: flag.count("n", "How many may hold a lease at once (1)"),
  timeLimit: flag.seconds("Grant no lease after this long: 1h or more"),
  project: PROJECT_FLAG,
  file: flag.text("file", "Start from this contract, in JSON"),
  ...GATE_FLAGS,
};

function readDraft(name: string, { environment }: CliContext): JsonObject {
  const file = readSettingsFile(absolutePath(name, environment));
  if (!file) throw usageError(`there is no file ${name}. Correct --file.`);
  const { value: draft, problem } = parseJson(file.text);
  if (problem) throw usageError(`${name} ${problem}. Write one JSON object, with no comments.`);
  if (!isObject(draft) || !isObject(draft.constraints ?? {}) || !Array.isArray(draft.non_goals ?? [])) {
    throw usageError(
      `${name} is not a contract. Write one JSON object, in which constraints is an object and non_goals a list.`,
    );
  }
  const problems = [
    ...misspeltKeys(draft, ["objective", "artifact", "owner", "done_criteria", "non_goals", "constraints"]),
    ...CONSTRAINT_KEYS.filter((key) => key in draft).map((key) => `Put ${key} under "constraints".`),
  ];
  if (problems.length === 0) return draft;
  throw usageError(`${name}: ${problems.join(" ")}`);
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
    throw usageError('say when the mission is done, with --done "…" or --check "command".');
  }
  if (flags.timeLimit !== undefined && flags.timeLimit < 3600) {
    throw usageError("a mission gets at least an hour. Give a longer --time-limit, such as 8h.");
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
    const { contract } = await withConsent(cli, flags, (...given) => openMission(request, ...given));
    cli.terminal.show(
      flags.json,
      contract,
      contractLines(contract, contract.constraints.project_path).join("\n"),
    );
    if (!flags.json) cli.terminal.remark('put an agent to work with: hail <agent> --mission "…"');
  },
});

function evidenceOf(pairs: string[], criteria: string[], { environment }: CliContext): JsonObject {
  const nearest = (path: string): string => {
    const here = absolutePath(path, environment);
    return statOrNothing(here) ? here : path;
  };
  return Object.fromEntries(pairs.map((pair) => {
    const id = criteria.find((id) => pair.startsWith(`${id}=`));
    if (id !== undefined) return [id, { path: nearest(pair.slice(id.length + 1)) }];
    throw usageError(
      `--evidence ${pair} names no criterion. Give ID=PATH, with one of: ${criteria.join(", ")}.`,
    );
  }));
}

function failureLines({ criterion_id, check, exit_code, timed_out, output }: CheckResult): string {
  const exit = exit_code === null ? "could not start" : `exited ${exit_code}`;
  const how = timed_out ? "outlasted check_timeout under [missions]" : exit;
  return `  ${criterion_id}: ${indented(`$ ${check} ${how}\n${output}`.trimEnd())}`;
}

function closureLines(closure: Closure): string[] {
  if (closure.status === "abandoned") return [`${closure.mission_id} is abandoned.`];
  const proof = [
    ...Object.keys(closure.verified_criteria).map((id) => `  ${id}: proven`),
    ...(closure.evidence_warnings ?? []).map((doubt) => `  ${doubt.criterion_id}: but ${doubt.message}`),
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
    evidence: flag.list("id=path", "The file of the project that proves a criterion"),
    abandon: flag.switch("Give the mission up"),
    ...GATE_FLAGS,
  },
  words: manyWords("summary", "What came of it"),
  async run(cli, flags, ...words) {
    const journal = cli.journal();
    const mission = activeMission(journal);
    if (!mission) throw new HailError("not_found", "no mission is active, so there is none to close.");
    if (words.length === 0) throw usageError('say what came of it, as in: hail mission close "It parses"');
    const agreement = unverifiedAgreement(journal, mission);
    const criteria = agreement?.contract.done_criteria.map(({ id }) => id) ?? [];
    const request = {
      mission_id: mission.mission_id,
      contract_version: mission.current_version,
      closure: flags.abandon ? "abandoned" : "completed",
      outcome_summary: words.join(" "),
      evidence: evidenceOf(flags.evidence ?? [], criteria, cli),
      device_id: agreement && deviceHere(journal, agreement),
    };
    const closure = await withConsent(cli, flags, (...given) => closeMission(request, ...given));
    const drift = summariseDrift(journal, mission.mission_id);
    const ended = "revoked_sessions" in closure ? closure.revoked_sessions.length : 0;
    const lines = closureLines(closure);
    if (ended > 0) lines.push(`That revoked ${counted(ended, "lease")}, and ends any call under one.`);
    if (drift.found.length > 0) {
      lines.push(`Drift, which hail did not revert, ${indented(driftRows(drift).join("\n"))}`);
    }
    cli.terminal.show(flags.json, { ...closure, drift }, lines.join("\n"));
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
    cli.terminal.show(flags.json, lease, eventId ? `${id} is released.` : `${id} had already ended.`);
  },
});

/** What tells most about an event, in the order in which it is shown. */
const TELLING = ["action", "agent", "classification", "drift", "outcome_summary", "reason"];

function eventLine(event: JsonObject): string {
  const subject = event.session_id ?? event.challenge_id ?? event.mission_id;
  const facts = [subject, ...TELLING.map((key) => event[key])].map((fact) => excerpt(`${fact ?? ""}`, 120));
  return [when(String(event.at)), event.event_type, ...facts].filter(Boolean).join("  ");
}

export const logCommand = defineCommand({
  synopsis: "log",
  brief: "Show the latest events of the audit chain",
  access: "read",
  needs: "files",
  flags: LISTING_FLAGS,
  run({ journal, terminal }, { json, limit = 20 }) {
    const events = latestEvents(journal(), limit);
    for (const event of events) terminal.show(json, event, eventLine(event));
    if (events.length === 0 && !json) terminal.remark("no events yet. See: hail mission open --help");
  },
});

export const verifyCommand = defineCommand({
  synopsis: "verify",
  brief: "Check the audit chain and the contracts' hashes",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  run(cli, flags) {
    const found = verifyMissions(cli.journal());
    const { events, contracts, problems } = found;
    const verdict = problems.length === 0 ? "all intact" : counted(problems.length, "problem");
    const summary = `${counted(events, "event")} and ${counted(contracts, "contract")}: ${verdict}`;
    const lines = [...problems.map(({ message }) => message), summary];
    cli.terminal.show(flags.json, { ok: problems.length === 0, ...found }, lines.join("\n"));
    return problems.length === 0 ? 0 : EXIT_CODES.other;
  },
});
