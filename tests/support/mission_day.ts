// One day's work with all 29 tools, which any server of them can be put through.

import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { speakMcp } from "./mcp.ts";
import { locate } from "./programs.ts";

type Server = ReturnType<typeof speakMcp>;

export function startHaiMcp(machine: Machine, env: Record<string, string> = {}) {
  return speakMcp(machine.spawn(locate("hai_mcp")!, [], { stdin: null, env }));
}

/** Calls tools, and writes down each result. */
export class Diary {
  readonly entries: { tool: string; input: object; result: object }[] = [];

  constructor(readonly machine: Machine, readonly server: Server) {}

  async unrecorded(tool: string, input: object = {}) {
    const { text, isError } = await this.server.call(`hai_${tool}`, input);
    assert.ok(!isError, `hai_${tool}: ${text}`);
    return JSON.parse(text);
  }

  async #record(tool: string, input: object, error?: string) {
    const result = await this.unrecorded(tool, input);
    assert.equal(result.error, error, `hai_${tool} ${JSON.stringify(input)} gave ${JSON.stringify(result)}`);
    this.entries.push({ tool, input, result });
    return result;
  }

  ok = (tool: string, input: object = {}) => this.#record(tool, input);
  refused = (error: string, tool: string, input: object) => this.#record(tool, input, error);

  /** What the owner reads in the challenge's file. */
  codeFor({ challenge_id }: { challenge_id: string }) {
    return /\b[2-9A-Z]{4}-[2-9A-Z]{4}\b/.exec(this.machine.read(`.hai-owner/${challenge_id}.txt`))![0];
  }

  async approved(tool: string, input: object) {
    const owner_code = this.codeFor(await this.refused("owner_gate_required", tool, input));
    return this.ok(tool, { ...input, owner_code });
  }
}

const NO_SUCH = "-20200101T000000-00000000";
const PURPOSE = {
  agent_identity: "zoë",
  role: "builder",
  contribution: "the parser",
  expected_result: "green",
};

async function morning({ ok, refused }: Diary, project_path: string) {
  await ok("health");
  await ok("health", { project_path });
  await refused("missing_project", "health", { project_path: "~/nowhere" });
  await refused("invalid_args", "status", { project_path: " " });
  await ok("status", { project_path: "" });
  await ok("recover");
  await refused("invalid_args", "recover", { checkpoint_id: "20200101T000000" });

  await refused("invalid_args", "intake", { raw: " " });
  const { intake_id } = await ok("intake", { raw: " Fix the parser, and so much else 😀\n" });
  const distilled = { intake_id, decision: " The parser first ", next_step: "Write a failing test" };
  await refused("invalid_args", "distill", { ...distilled, intake_id: `I${NO_SUCH}` });
  await refused("invalid_args", "distill", { ...distilled, decision: "One\nTwo" });
  await ok("distill", { ...distilled, parklist: ["A new logo", " ", "Rewrite it all"] });

  await ok("set_focus", { focus_id: "parser", label: "The parser", project_path });
  await refused("missing_project", "set_focus", { focus_id: "docs", project_path: "~/nowhere" });
  await ok("set_focus", { focus_id: " docs " });
  await refused("max_active_lanes", "set_focus", { focus_id: "logo" });
  await ok("set_focus", { focus_id: "parser" });
  await refused("invalid_args", "park", { text: "" });
  await ok("park", { text: "Ask about\nthe licence", tags: ["legal", "later"] });
}

async function nextStep(diary: Diary, project_path: string) {
  const { ok, refused } = diary;
  await ok("get_next_step", { project_path });
  await refused("no_proposal", "accept_next_step", { project_path });
  await refused("invalid_args", "propose_next_step", { project_path, content: " " });
  await refused("path_outside_root", "propose_next_step", { project_path: "~/leaky", content: "x" });
  await refused("path_outside_root", "health", { project_path: "~/leaky" });
  await refused("path_outside_root", "status", { project_path: "~/leaky" });
  await ok("propose_next_step", { project_path, content: "Write a failing test" });
  await ok("status", { project_path });

  const accept = (more = {}) =>
    refused("owner_gate_required", "accept_next_step", { project_path, reason: "agreed", ...more });
  const code = diary.codeFor(await accept());
  await accept({ owner_ack: true });
  await ok("status");
  await accept({ owner_code: "?" });
  await accept({ owner_code: code === "2222-2222" ? "3333-3333" : "2222-2222" });
  await accept({ owner_code: code, content: "Something else" });
  await ok("accept_next_step", { project_path, reason: "agreed", owner_code: code.toLowerCase() });
  await accept({ owner_code: code, content: "Write a failing test" });
  await ok("get_next_step", { project_path });
  await ok("read_artifacts", { project_path, max_chars: 10 });
}

async function checkActivities({ ok, refused }: Diary, session_id: string) {
  const step = { session_id, activity_step: "Edit the lexer", criterion_id: "dc-1" };
  await ok("check_activity", {
    ...step,
    affected_paths: ["src/lexer.ts"],
    activity_kind: "edit",
    evidence: { a: 1 },
  });
  await ok("check_activity", { ...step, affected_paths: ["src2/lexer.ts"] });
  await ok("check_activity", { ...step, affected_paths: ["../outside"] });
  await ok("check_activity", { ...step, trace_events: [{ action: "PUSH" }] });
  await ok("check_activity", { ...step, activity_step: " " });
  await ok("check_activity", { ...step, criterion_id: undefined });
  await ok("check_activity", { ...step, criterion_id: "dc-9" });
  await ok("drift_check", { ...step, criterion_id: "notes" });
  await ok("drift_check", { ...step, activity_step: "Draw a New Logo" });
  await ok("drift_check", { ...step, declares_blocker: true });
  await refused("invalid_args", "drift_check", { ...step, session_id: `S${NO_SUCH}` });
}

async function firstMission(diary: Diary, project_path: string) {
  const { ok, refused } = diary;
  const terms = {
    objective: "Fix the parser’s crash",
    artifact: "src/parser.ts",
    done_criteria: [{ description: "The test passes" }, { id: "notes", description: "It is written down" }],
    owner: "sam",
    non_goals: ["new logo", " "],
    constraints: { project_path, allowed_paths: ["src"], time_limit_hours: 2 },
  };
  await refused("review_required", "open_mission", { ...terms, objective: "Misc", done_criteria: [] });
  const { mission_id } = await ok("open_mission", terms);
  await refused("active_mission_exists", "open_mission", terms);

  const v1 = { mission_id, contract_version: 1 };
  const asked = { ...v1, ...PURPOSE, duration_minutes: 30, criterion_ids: ["dc-1"] };
  await refused("mission_not_active", "authorize_session", { ...asked, mission_id: `M${NO_SUCH}` });
  await refused("contract_version_mismatch", "authorize_session", { ...asked, contract_version: 2 });
  await refused("invalid_args", "authorize_session", { ...asked, criterion_ids: ["dc-9"] });
  await refused("invalid_args", "authorize_session", { ...asked, capabilities: ["deploy"] });
  const { session_id } = await ok("authorize_session", asked);
  await refused("parallel_session_denied", "authorize_session", asked);
  await ok("get_contract", { session_id });
  await checkActivities(diary, session_id);
  const idea = {
    idea: "Cache the tokens",
    trigger_event: "a slow test",
    rationale: "not needed for the fix",
  };
  await refused("invalid_args", "park_item", { ...idea, mission_id, origin_session_id: `S${NO_SUCH}` });
  await ok("park_item", { ...idea, mission_id, origin_session_id: session_id });

  const { checkpoint_id } = await ok("checkpoint", { note: "Before lunch", project_path });
  await ok("recover");
  await ok("recover", { checkpoint_id });

  await refused("invalid_args", "recontract", {
    ...v1,
    reason: "none",
    changes: { objective: terms.objective },
  });
  await refused("invalid_args", "recontract", { ...v1, reason: "mine", changes: { mission_id: "x" } });
  const constraints = { ...terms.constraints, allowed_paths: ["src", "docs"], time_limit_hours: 3 };
  await diary.approved("recontract", { ...v1, reason: "The notes live in docs", changes: { constraints } });
  await refused("contract_version_mismatch", "get_contract", { session_id });
  await refused("contract_version_mismatch", "authorize_session", asked);

  const v2 = { mission_id, contract_version: 2 };
  const second = await ok("authorize_session", { ...asked, ...v2 });
  diary.machine.write(`${project_path}/src/parser.ts`, "fixed\n");
  diary.machine.write(`${project_path}/docs/notes.md`, "why\n");
  const evidence = { "dc-1": { path: "src/parser.ts" }, notes: { path: "docs/notes.md" } };
  const closing = { ...v2, outcome_summary: "It no longer crashes" };
  await refused("contract_version_mismatch", "proof", { ...closing, ...v1, evidence });
  await refused("invalid_args", "close_mission", { ...closing, closure: "paused" });
  await ok("close_mission", { ...closing, closure: "completed", evidence: { "dc-1": evidence["dc-1"] } });
  await ok("proof", {
    ...closing,
    evidence: { "dc-1": { path: "src/none" }, notes: { path: "../outside" } },
  });
  await ok("proof", { ...closing, evidence });
  await refused("mission_not_active", "check_activity", {
    session_id: second.session_id,
    activity_step: "More",
  });
}

async function secondMission(diary: Diary, project_path: string) {
  const { ok, refused } = diary;
  const { mission_id } = await ok("mission_start", {
    problem: "Tidy the docs",
    artifact: "docs/",
    done_criteria: [{ description: "They read well" }],
    owner: "sam",
    time_limit_hours: 1.5,
    constraints: { project_id: "parser", device_id: "desk", project_path, max_parallel_sessions: 2 },
  });
  const v1 = { mission_id, contract_version: 1 };
  const asked = { ...v1, ...PURPOSE, duration_minutes: 20, criterion_ids: ["dc-1"], device_id: "laptop" };
  await refused("device_mount_required", "authorize_session", asked);
  const mount = {
    project_id: "parser",
    device_id: "laptop",
    local_path: "~/copy",
    owner_ack: true,
    reason: "travel",
  };
  await refused("invalid_args", "bind_project", { ...mount, project_id: "unknown" });
  // Only hail asks the owner here.
  const first = await diary.unrecorded("bind_project", mount);
  const result = first.ok
    ? first
    : await diary.unrecorded("bind_project", { ...mount, owner_code: diary.codeFor(first) });
  diary.entries.push({ tool: "bind_project", input: mount, result });
  await ok("health");

  const { session_id } = await ok("authorize_session", {
    ...asked,
    harness_id: "codex",
    capabilities: ["read"],
  });
  await ok("get_contract", { session_id });
  await ok("status");
  const answers = { day: "Monday", loop_closed: true, clearer: "The lexer", agency_gained: "I can debug it" };
  await refused("invalid_args", "stop", { ...answers, day: " " });
  await ok("stop", { ...answers, manual_practice: [" git bisect ", ""] });
  await refused("lease_revoked", "get_contract", { session_id });
  await diary.approved("close_mission", {
    ...v1,
    closure: "abandoned",
    outcome_summary: "Not today",
    device_id: "desk",
  });
  await ok("stop", answers);
}

/** Ends with an active mission, and a challenge that is still open. Returns that and a lease that holds. */
export async function liveTheDay(diary: Diary) {
  const { machine, ok, refused } = diary;
  const project_path = machine.path("parser");
  machine.write("parser/Projek-Managment/BRIEFING.md", "Long. ".repeat(100));
  machine.write("outside", "not the project's\n");
  for (const folder of ["copy", "leaky"]) Deno.mkdirSync(machine.path(folder));
  Deno.symlinkSync(machine.path("copy"), machine.path("leaky/Projek-Managment"));

  await morning(diary, project_path);
  await nextStep(diary, project_path);
  await firstMission(diary, project_path);
  await secondMission(diary, project_path);

  const terms = {
    problem: "Release",
    artifact: "a tag",
    done_criteria: [{ description: "It is out" }],
    owner: "sam",
  };
  const { mission_id } = await ok("mission_start", { ...terms, constraints: { project_path } });
  const v1 = { mission_id, contract_version: 1 };
  const { session_id } = await ok("authorize_session", {
    ...v1,
    ...PURPOSE,
    duration_minutes: 60,
    criterion_ids: ["dc-1"],
  });
  const change = { ...v1, reason: "More", changes: { objective: "Release twice" } };
  const challenge = await refused("owner_gate_required", "recontract", change);
  return { session_id, pending: { ...change, owner_code: diary.codeFor(challenge) } };
}

/** The tools that HAI-MCP's README describes and its release lacks, each with arguments that work in hail. */
export const NEWER_TOOLS = {
  check_git_hygiene: { git_hygiene: { uncommitted_files: ["a.ts"] } },
  check_source_freshness: { source: "the changelog", observed_at: "2020-01-01" },
  check_retry: { attempts: [{ action: "make" }, { action: "make" }, { action: "make" }] },
  skill_log: { skill_id: "git.bisect", level: 2, evidence: "Found the crash" },
  skill_status: { skill_id: "git.bisect" },
};

export async function listTools(server: Diary["server"]) {
  const { tools } = (await server.answerTo(server.request("tools/list"))).result;
  return new Map(tools.map((tool) => [tool.name.replace(/^hai_/, ""), tool]));
}
