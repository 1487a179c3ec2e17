// What the owner reads before approving. An agent's text is quoted, so that it cannot pass for a line of ours.

import type { JsonObject } from "../../base/text/json.ts";
import type { ContractTerms } from "../../store/missions/contracts.ts";
import { canonicalJson } from "../../store/missions/hai_format.ts";

export function quoted(value: unknown): string {
  return JSON.stringify(value);
}

function constraintText(name: string, value: unknown): string {
  return name === "allowed_paths" && quoted(value) === "[]" ? "the whole project" : quoted(value);
}

function flat({ objective, artifact, done_criteria, non_goals, constraints }: ContractTerms): JsonObject {
  return JSON.parse(canonicalJson({ objective, artifact, done_criteria, non_goals, ...constraints }));
}

/** Each field that differs, and of the constraints only the ones that do. */
export function changeLines(old: ContractTerms, terms: ContractTerms): string[] {
  const before = flat(old);
  return Object.entries(flat(terms)).flatMap(([name, value]) => {
    const [was, now] = [constraintText(name, before[name] ?? null), constraintText(name, value)];
    return was === now ? [] : `${name}\n  was: ${was}\n  now: ${now}`;
  });
}

export function termsLines(terms: ContractTerms): string[] {
  const constraints = Object.entries(terms.constraints).filter(([, value]) => value !== null);
  return [
    `Objective: ${quoted(terms.objective)}`,
    `Artifact: ${quoted(terms.artifact)}`,
    ...terms.done_criteria.map(({ id, description }) => `Criterion ${quoted(id)}: ${quoted(description)}`),
    `Non-goals: ${quoted(terms.non_goals)}`,
    ...constraints.map(([name, value]) => `${name}: ${constraintText(name, value)}`),
  ];
}

/** These go first: a phone shows only the start of a long text, and the rest as a file. */
export function checkLines({ done_criteria }: ContractTerms, roots: readonly string[]): string[] {
  const checks = done_criteria.flatMap(({ id, check }) => check ? [`  ${quoted(id)}: ${quoted(check)}`] : []);
  if (checks.length === 0) return [];
  return [
    `hail will RUN these commands as you, in ${roots.map(quoted).join(" or ")}, at each attempt to complete:`,
    ...checks,
  ];
}
