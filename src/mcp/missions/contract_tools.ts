// The tools that open, change and close a mission.

import * as z from "zod";
import { bindProject } from "../../missions/contracts/bind_project.ts";
import { closeMission } from "../../missions/contracts/close_mission.ts";
import { openMission } from "../../missions/contracts/open_mission.ts";
import { recontract } from "../../missions/contracts/recontract.ts";
import { rateHygiene } from "../../missions/git_hygiene.ts";
import type { ToolTable } from "../tool.ts";
import {
  CONSENT,
  consentIn,
  CURRENT_CONTRACT,
  defineMissionTool,
  flag,
  hygieneReport,
  record,
  text,
  texts,
} from "./mission_tool.ts";

const OPENING = {
  artifact: text.describe("What will exist at the end."),
  done_criteria: z.array(record).describe(
    "Each is {description, id?, check?}. A check is a shell command that must pass, and needs the owner's approval.",
  ),
  owner: text,
  non_goals: texts.optional(),
  constraints: record.optional().describe(
    "project_path, allowed_paths, capabilities, max_parallel_sessions, time_limit_hours, project_id with device_id.",
  ),
  git_hygiene: hygieneReport,
  ...CONSENT,
  reason: text.optional().describe("Goes with owner_ack."),
};

const CLOSING = {
  ...CURRENT_CONTRACT,
  outcome_summary: text,
  device_id: text.optional().describe("Needed if the contract has a project_id."),
  from: text.optional().describe("From your [hail] header, if you have one."),
};

const evidence = record.describe('{"CRITERION": {"path": "FILE"}} for each criterion that has no check.');

export const CONTRACT_TOOLS: ToolTable = {
  hai_check_git_hygiene: defineMissionTool({
    description:
      "Rate the list of uncommitted files that you report: clean, warn or pause. It does not run git.",
    effect: "read",
    input: {
      git_hygiene: hygieneReport,
      uncommitted_files: texts.optional(),
      override_reason: text.optional(),
    },
    run: ({ git_hygiene, ...flat }, { environment }) =>
      rateHygiene({ ...flat, ...git_hygiene }, environment.variables),
  }),
  hai_open_mission: defineMissionTool({
    description: "Open a mission with a contract that says what is in scope and what counts as done. " +
      "Only one can be active. Then take a lease with hai_authorize_session.",
    effect: "records",
    input: { objective: text, ...OPENING },
    run: (input, services, signal) => openMission(input, consentIn(input), services, signal),
  }),
  hai_mission_start: defineMissionTool({
    description: "As hai_open_mission, with a problem as the objective, and a time limit.",
    effect: "records",
    input: { problem: text, time_limit_hours: z.number().optional(), ...OPENING },
    run({ problem, time_limit_hours, ...input }, services, signal) {
      const limit = time_limit_hours !== undefined && { time_limit_hours };
      const constraints = { ...input.constraints, ...limit };
      return openMission({ ...input, objective: problem, constraints }, consentIn(input), services, signal);
    },
  }),
  hai_bind_project: defineMissionTool({
    description: "Say where a known project's folder is on a device. The owner must agree.",
    effect: "changes",
    input: { project_id: text, device_id: text, local_path: text, reason: text, ...CONSENT },
    run: (input, services, signal) => bindProject(input, consentIn(input), services, signal),
  }),
  hai_recontract: defineMissionTool({
    description: "Change the contract, once the owner has approved the difference. Every lease then ends.",
    effect: "changes",
    input: {
      ...CURRENT_CONTRACT,
      reason: text,
      changes: record.describe(
        "New objective, artifact, done_criteria, non_goals or constraints. A constraint left out keeps its value.",
      ),
      mode: text.default("normal").describe(
        "normal, blocker, or break_glass, which needs break_glass_marker.",
      ),
      break_glass_marker: flag,
      ...CONSENT,
    },
    run: (input, services, signal) => recontract(input, consentIn(input), services, signal),
  }),
  hai_close_mission: defineMissionTool({
    description:
      "Complete the mission on evidence and passing checks, or abandon it with the owner's approval. " +
      "Read status: incomplete means that it is still active.",
    effect: "changes",
    input: {
      ...CLOSING,
      closure: text.describe("completed or abandoned"),
      evidence: evidence.optional(),
      ...CONSENT,
    },
    run: (input, services, signal) => closeMission(input, consentIn(input), services, signal),
  }),
  hai_proof: defineMissionTool({
    description: "As hai_close_mission with the closure completed.",
    effect: "changes",
    input: { ...CLOSING, evidence },
    run: (input, services, signal) =>
      closeMission({ ...input, closure: "completed" }, consentIn({ owner_ack: false }), services, signal),
  }),
};
