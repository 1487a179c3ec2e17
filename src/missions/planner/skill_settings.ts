import { excerpt } from "../../base/text/characters.ts";
import type { Variables } from "../../config/environment.ts";

const DEFAULTS = { fresh_days: 14, stale_days: 30 };

export type SkillThresholds = typeof DEFAULTS;

/** A bad value gives way to its default, with a warning. */
export function skillSettings(variables: Variables): { thresholds: SkillThresholds; warnings: string[] } {
  const warnings: string[] = [];
  function days(name: string, fallback: number): number {
    const given = variables[name]?.trim();
    if (!given) return fallback;
    if (/^[1-9]\d{0,5}$/.test(given)) return Number(given);
    warnings.push(
      `${name} is "${excerpt(given, 40)}", so ${fallback} is used. Set a whole number of days from 1.`,
    );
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
