import * as z from "zod";
import { checkRetry } from "../../missions/planner/retry_check.ts";
import { describeSkill, logSkill, MAX_LEVEL, rankSkills } from "../../missions/planner/skill_log.ts";
import { checkSourceFreshness } from "../../missions/planner/source_freshness.ts";
import type { Tool } from "../tool.ts";
import { defineMissionTool } from "./mission_tool.ts";

/** No gate reads what these find or record. */
export const ADVICE_TOOLS: readonly Tool[] = [
  defineMissionTool({
    name: "hai_check_source_freshness",
    description: "Say whether what you saw of a source is too old to rely on. The source is never opened.",
    effect: "read",
    input: {
      source: z.string().describe("A path, address or name"),
      observed_at: z.string().optional().describe("When you last saw it, in ISO 8601"),
      max_age_seconds: z.int().min(0).default(86_400),
    },
    run: checkSourceFreshness,
  }),
  defineMissionTool({
    name: "hai_check_retry",
    description:
      "Say whether your latest attempts only repeat each other. It is advice, and cancels nothing.",
    effect: "read",
    input: {
      attempts: z.array(z.object({ action: z.string(), outcome: z.string().nullish() })).describe(
        "Oldest first",
      ),
      threshold: z.int().min(2).default(3).describe("How many equal attempts in a row are too many"),
    },
    run: ({ attempts, threshold }) => checkRetry(attempts, threshold),
  }),
  defineMissionTool({
    name: "hai_skill_log",
    description: "Record that the owner practised a skill by hand, at the level that they give themselves.",
    effect: "records",
    input: {
      skill_id: z.string().describe("Lower-case and dotted, such as git.commit"),
      level: z.int().describe(`From 0, cannot do it yet, to ${MAX_LEVEL}`),
      evidence: z.string().describe("What they did"),
      practiced_at: z.string().optional().describe("A date or time in ISO 8601, if it was not just now"),
    },
    run: (input, { journal, environment }) => logSkill(journal(), input, environment.variables),
  }),
  defineMissionTool({
    name: "hai_skill_status",
    description: "Show one skill with its history, or all skills in the order stale, aging, never, fresh.",
    effect: "read",
    input: { skill_id: z.string().optional() },
    run: ({ skill_id }, { journal, environment: { variables } }) =>
      skill_id ? describeSkill(journal(), skill_id, variables) : rankSkills(journal(), variables),
  }),
];
