// Which conversation of one OpenCode has called hail, from what integrations/opencode/tool_runs.ts reports.

import { countAt, listAt, valueAt } from "../../../base/text/json.ts";
import type { ToolCaller } from "../../driver.ts";

/** How long OpenCode usually takes, at most, from reporting a command to starting its process. */
const SPAWN_SECONDS = 0.1;
/** How much later than its real start a tool may be reported. */
const REPORT_SECONDS = 2;

/** Times are in Unix seconds. */
export interface ToolRun {
  /** Whether it is the session's or one of its subagents', and not another conversation's. */
  readonly isOwn: boolean;
  readonly began: number;
  readonly ended: number;
  readonly calls: readonly unknown[];
}

export function toolRunOf(run: unknown): ToolRun {
  return {
    isOwn: valueAt(run, "isOwn") === true,
    began: (countAt(run, "began") ?? Infinity) / 1000,
    ended: (countAt(run, "ended") ?? Infinity) / 1000,
    calls: listAt(run, "calls"),
  };
}

/**
 * The runs that the wait comes from: the one that made its MCP call, or else the one that started its process. There are
 * several only if they made the very same call, or began in the same instant.
 */
export function runsBehind({ toolCall, since, started }: ToolCaller, runs: readonly ToolRun[]): ToolRun[] {
  const callers = runs.filter(({ calls, began, ended }) =>
    calls.includes(toolCall) && began <= since + REPORT_SECONDS && since <= ended
  );
  if (callers.length > 0 || !started) return callers;
  const { earliest, latest } = started;
  const starters = runs.filter(({ calls, began }) => calls.length === 0 && began <= latest + REPORT_SECONDS);
  const distance = ({ began }: ToolRun): number =>
    Math.max(0, earliest - SPAWN_SECONDS - began, began - latest);
  const least = Math.min(...starters.map(distance));
  return starters.filter((run) => distance(run) === least);
}
