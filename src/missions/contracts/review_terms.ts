import { excerpt } from "../../base/text/characters.ts";
import { isObject, type JsonObject } from "../../base/text/json.ts";
import { didYouMean } from "../../base/text/likely_name.ts";
import type { Environment } from "../../config/environment.ts";
import type { Constraints, ContractTerms, Criterion } from "../../store/missions/contracts.ts";
import { slugProblem, withoutBlanks } from "../given_values.ts";
import { projectRoot } from "../project_path.ts";
import { Refusal } from "../refusal.ts";

export const NO_ROOT_FOR_CHECKS = "a check needs a folder to run in. Give constraints.project_path.";

const VAGUE_OBJECTIVES = ["everything", "misc", "miscellaneous", "a hai arbeiten", "an hai arbeiten"];
export const CONSTRAINT_KEYS = [
  "project_path",
  "project_id",
  "device_id",
  "allowed_paths",
  "capabilities",
  "max_parallel_sessions",
  "time_limit_hours",
];
const DEFAULT_CAPABILITIES = ["read", "write", "test"];

/** Numbers count, since clients number their criteria. */
export function asText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

/** Other unknown keys are dropped, as in HAI-MCP. Dropping a misspelt one would lift the limit that it sets. */
export function misspeltKeys(given: JsonObject, known: readonly string[]): string[] {
  return Object.keys(given).filter((key) => !known.includes(key)).flatMap((key) => {
    const hint = didYouMean(key, known);
    return hint ? `"${key}" is not a key.${hint}` : [];
  });
}

function readText(name: string, value: unknown, issues: string[]): string {
  const text = asText(value);
  if (text === "") issues.push(`${name} is blank. Fill it in.`);
  return text;
}

function readTexts(name: string, value: unknown, issues: string[]): string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return withoutBlanks(value);
  issues.push(`${name} is not a list of texts. Give one, as in ["a", "b"].`);
  return [];
}

function readCriterion(value: unknown, number: number, issues: string[]): Criterion[] {
  if (!isObject(value)) {
    issues.push(`criterion ${number} is not an object. Give {"description": "…"}.`);
    return [];
  }
  issues.push(...misspeltKeys(value, ["description", "verifiable", "check"]));
  const id = asText(value.id) || `dc-${number}`;
  const description = readText(`the description of criterion ${id}`, value.description, issues);
  if (value.verifiable === false) issues.push(`criterion ${id} is not verifiable. Restate it so that it is.`);
  const check = value.check ?? "";
  if (typeof check !== "string" || check.includes("\0")) {
    issues.push(`the check of criterion ${id} is not a command line. Give one text, as in "make test".`);
  }
  const isVerifiable = value.verifiable === undefined || Boolean(value.verifiable);
  return [{ id, description, verifiable: isVerifiable, ...(asText(check) && { check: asText(check) }) }];
}

function readCriteria(value: unknown, issues: string[]): Criterion[] {
  if (!Array.isArray(value) || value.length === 0) {
    issues.push("done_criteria lists nothing. Give at least one criterion.");
    return [];
  }
  const criteria = value.flatMap((item, index) => readCriterion(item, index + 1, issues));
  const seen = new Set<string>();
  for (const { id } of criteria) {
    if (seen.has(id)) issues.push(`two criteria have the id ${id}. Rename one.`);
    seen.add(id);
  }
  return criteria;
}

function readAllowedPaths(value: unknown, issues: string[]): string[] {
  const paths = readTexts("allowed_paths", value, issues);
  for (const path of paths.filter((path) => /^[/~\\]|\.\./.test(path) || path.includes("\0"))) {
    issues.push(`allowed_paths cannot hold "${excerpt(path, 200)}". Give a relative path without "..".`);
  }
  for (const path of paths.filter((path) => path.includes("*"))) {
    const next = "Name a file, or a folder for all in it.";
    issues.push(`allowed_paths takes no pattern such as "${excerpt(path, 200)}". ${next}`);
  }
  return paths;
}

function readConstraints(given: JsonObject, issues: string[]): Constraints {
  issues.push(...misspeltKeys(given, CONSTRAINT_KEYS));
  const owner = readText("owner", given.owner, issues);
  const allowedPaths = readAllowedPaths(given.allowed_paths ?? [], issues);
  const capabilities = readTexts("capabilities", given.capabilities ?? DEFAULT_CAPABILITIES, issues);
  const sessions = given.max_parallel_sessions ?? 1;
  if (!Number.isSafeInteger(sessions) || Number(sessions) < 1) {
    issues.push("max_parallel_sessions is not a whole number from 1 up. Give one, without quotes.");
  }
  const hours = given.time_limit_hours ?? null;
  if (hours !== null && !(Number.isFinite(hours) && Number(hours) >= 1)) {
    issues.push("time_limit_hours is not a number from 1 up. Give one, without quotes.");
  }
  const projectId = asText(given.project_id) || null;
  const problem = projectId && slugProblem("project_id", projectId);
  if (problem) issues.push(problem);
  return {
    owner,
    project_path: projectId ? null : asText(given.project_path) || null,
    project_id: projectId,
    allowed_paths: allowedPaths,
    capabilities,
    max_parallel_sessions: typeof sessions === "number" ? sessions : 1,
    time_limit_hours: typeof hours === "number" ? hours : null,
  };
}

type DraftTerms = Partial<Record<keyof ContractTerms, unknown>> & { readonly constraints: JsonObject };

/** The terms hold only if there is no issue. */
export type Review = { terms: ContractTerms; issues: string[] };

/** Tidies a draft, and lists all that is wrong with it. */
export function reviewTerms(draft: DraftTerms): Review {
  const issues: string[] = [];
  const objective = readText("objective", draft.objective, issues);
  if (VAGUE_OBJECTIVES.includes(objective.toLowerCase())) {
    issues.push(`the objective "${objective}" has no end. Name one outcome.`);
  }
  const terms = {
    objective,
    artifact: readText("artifact", draft.artifact, issues),
    done_criteria: readCriteria(draft.done_criteria, issues),
    non_goals: readTexts("non_goals", draft.non_goals ?? [], issues),
    constraints: readConstraints(draft.constraints, issues),
  };
  return { terms, issues };
}

/** The real path of the folder, or null and an issue. */
export function reviewRoot(path: string, environment: Environment, issues: string[]): string | null {
  try {
    return projectRoot(path, environment);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    issues.push(error.message);
    return null;
  }
}
