// What the owner can do by hand, and when they last did. Nothing else reads this log.

import { clip, excerpt } from "../../base/text/characters.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Variables } from "../../config/environment.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { newId } from "../../store/missions/hai_format.ts";
import { addRecord, type Practice, readPractice } from "../../store/missions/planner.ts";
import { fallbackWarning, pastTime, requireNonBlank } from "../given_values.ts";
import { invalidArgs } from "../refusal.ts";

export const MAX_LEVEL = 5;
const MAX_HISTORY = 50;
const MAX_EVIDENCE_SHOWN = 1000;

/** From the most in need of practice. */
const RANKING = ["stale", "aging", "never", "fresh"] as const;

export type Skill = {
  skill_id: string;
  level: number;
  status: typeof RANKING[number];
  last_practiced_at: string;
  days_since: number;
  entry_count: number;
};

export function isSkillId(text: string): boolean {
  return text.length <= 128 && /^[a-z0-9][a-z0-9_-]*(?:\.[a-z0-9][a-z0-9_-]*)*$/.test(text);
}

function checkSkillId(id: string): void {
  if (isSkillId(id)) return;
  throw invalidArgs(
    `"${excerpt(id, 60)}" is not a skill id. Use lower-case words joined by dots, such as git.commit.`,
  );
}

function summarise(entries: readonly Practice[], thresholds: SkillThresholds, now: number): Skill {
  const { fresh_days, stale_days } = thresholds;
  const { skill_id, level, practiced_at } = entries[0]!;
  const days_since = Math.max(0, Math.floor((now - Date.parse(practiced_at) / 1000) / 86_400));
  const recency = days_since <= fresh_days ? "fresh" : days_since <= stale_days ? "aging" : "stale";
  const status = level === 0 ? "never" : recency;
  const entry_count = entries.length;
  return { skill_id, level, status, last_practiced_at: practiced_at, days_since, entry_count };
}

/** Adds an entry, and returns how the skill stands with it. */
export function logSkill(
  journal: Journal,
  request: { skill_id: string; level: number; evidence: string; practiced_at?: string },
  variables: Variables,
): { entry: Practice; skill: Skill } {
  const { skill_id, level } = request;
  checkSkillId(skill_id);
  if (!Number.isInteger(level) || level < 0 || level > MAX_LEVEL) {
    throw invalidArgs(`the level is ${level}. Give a whole number from 0 to ${MAX_LEVEL}.`);
  }
  const evidence = masked(requireNonBlank("evidence", request.evidence));
  const now = journal.clock.now();
  const seconds = request.practiced_at ? pastTime(request.practiced_at, "practiced_at", now) : now;
  const entry = { skill_id, level, evidence, practiced_at: utcTime(seconds) };
  addRecord(journal, "practice", newId("A", now), entry, seconds);
  const { thresholds } = skillSettings(variables);
  return { entry, skill: summarise(readPractice(journal, skill_id), thresholds, now) };
}

/** One skill with its latest entries, newest first. */
export function describeSkill(
  journal: Journal,
  skillId: string,
  variables: Variables,
): SkillThresholds & { skill: Skill; history: Practice[] } {
  checkSkillId(skillId);
  const entries = readPractice(journal, skillId);
  if (entries.length === 0) {
    throw invalidArgs(`the log has no skill ${skillId}. Leave the id out to see those it has.`);
  }
  const { thresholds } = skillSettings(variables);
  const history = entries.slice(0, MAX_HISTORY).map(({ skill_id, level, evidence, practiced_at }) => (
    { skill_id, level, evidence: clip(evidence, MAX_EVIDENCE_SHOWN), practiced_at }
  ));
  return { ...thresholds, skill: summarise(entries, thresholds, journal.clock.now()), history };
}

/** Stale, aging, never and fresh. Within each, the one left longest comes first. */
export function rankSkills(journal: Journal, variables: Variables): SkillThresholds & { skills: Skill[] } {
  const { thresholds } = skillSettings(variables);
  const skills = [...Map.groupBy(readPractice(journal), ({ skill_id }) => skill_id).values()]
    .map((entries) => summarise(entries, thresholds, journal.clock.now()))
    .sort((a, b) =>
      RANKING.indexOf(a.status) - RANKING.indexOf(b.status) || b.days_since - a.days_since ||
      (a.skill_id < b.skill_id ? -1 : 1)
    );
  return { ...thresholds, skills };
}

const DEFAULTS = { fresh_days: 14, stale_days: 30 };

export type SkillThresholds = typeof DEFAULTS;

/** A bad value is replaced by its default, with a warning. */
export function skillSettings(variables: Variables): { thresholds: SkillThresholds; warnings: string[] } {
  const warnings: string[] = [];
  function days(name: string, fallback: number): number {
    const given = variables[name]?.trim();
    if (!given) return fallback;
    if (/^[1-9]\d{0,5}$/.test(given)) return Number(given);
    warnings.push(fallbackWarning(name, given, fallback, "a whole number of days from 1"));
    return fallback;
  }
  const fresh_days = days("HAI_SKILL_FRESH_DAYS", DEFAULTS.fresh_days);
  const stale_days = days("HAI_SKILL_STALE_DAYS", DEFAULTS.stale_days);
  if (stale_days > fresh_days) return { thresholds: { fresh_days, stale_days }, warnings };
  warnings.push(
    `HAI_SKILL_STALE_DAYS (${stale_days}) is not above HAI_SKILL_FRESH_DAYS (${fresh_days}), so ` +
      `${DEFAULTS.stale_days} and ${DEFAULTS.fresh_days} are used. Raise the first.`,
  );
  return { thresholds: DEFAULTS, warnings };
}
