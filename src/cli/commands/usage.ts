import { usageError } from "../../base/errors.ts";
import { counted, dollars } from "../../base/text/amounts.ts";
import { excerpt } from "../../base/text/characters.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { duration, DURATION_EXAMPLES, parseDuration } from "../../base/text/times.ts";
import { type AgentUsage, type Totals, usageSince } from "../../store/spending.ts";
import { defineCommand, JSON_FLAG, SINCE_FLAG } from "../command.ts";
import { columns } from "../listing.ts";
import { EVERYWHERE_FLAG } from "../relayed.ts";

const THREADS_SHOWN = 10;

/** A date or time without a zone is this machine's. */
export function readSince(text: string, now: number): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return now - ago;
  const [, day = "", time = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  const since = Date.parse(`${day}T${time}`);
  // JavaScript would take 30 February for a day in March.
  if (!Number.isNaN(since) && new Date(day).toISOString().startsWith(day)) return since / 1000;
  throw usageError(
    `"${excerpt(text, 40)}" is not a time. Give --since a date such as 2026-11-02, or ${DURATION_EXAMPLES}.`,
  );
}

function cost({ cost_usd, calls_without_cost }: Totals): string {
  if (cost_usd === null) return "unknown";
  return dollars(cost_usd) + (calls_without_cost > 0 ? ` + ${calls_without_cost} unknown` : "");
}

function row(name: string, totals: Totals): string[] {
  const { calls, seconds, input_tokens, output_tokens } = totals;
  const tokens = [input_tokens, output_tokens].map((count) => count?.toLocaleString("en") ?? "unknown");
  return [name, String(calls), seconds === null ? "unknown" : duration(seconds), ...tokens, cost(totals)];
}

function table(agents: readonly AgentUsage[], total: Totals): string {
  const rows = [
    ["agent and thread", "calls", "time", "tokens in", "tokens out", "cost"],
    ...agents.flatMap(({ agent, threads, ...totals }) => [
      row(agent, totals),
      ...threads.slice(0, THREADS_SHOWN).map((each) => row(`  ${each.thread}`, each)),
      ...(threads.length > THREADS_SHOWN ? [[`  and ${threads.length - THREADS_SHOWN} more in --json`]] : []),
    ]),
    row("total", total),
  ];
  return columns(rows, [1, 2, 3, 4]);
}

function sumOf(parts: readonly Totals[]): Totals {
  const sum = (name: keyof Totals): number | null =>
    parts.some((part) => part[name] !== null)
      ? parts.reduce((sum, part) => sum + (part[name] ?? 0), 0)
      : null;
  return {
    calls: sum("calls") ?? 0,
    seconds: sum("seconds"),
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    cost_usd: sum("cost_usd"),
    calls_without_cost: sum("calls_without_cost") ?? 0,
  };
}

export const usageCommand = defineCommand({
  synopsis: "usage",
  brief: "Show calls, time, tokens and cost, by agent and thread",
  access: "read",
  needs: "files",
  flags: {
    since: SINCE_FLAG,
    everywhere: EVERYWHERE_FLAG,
    json: JSON_FLAG,
  },
  async run(cli, { since, everywhere, json }) {
    const { journal, caller, terminal } = cli;
    const start = since === undefined ? 0 : readSince(since, journal().clock.now());
    const { agents, total } = usageSince(journal(), start, caller);
    if (json) agents.forEach((agent) => terminal.printJson(agent));
    else if (agents.length > 0) terminal.print(table(agents, total));
    else terminal.remark(since === undefined ? "no calls yet." : "no calls in that time.");
    if (!everywhere) return;

    const { readHostsUsage } = await import("../hosts/listings.ts");
    const all = [total];
    await readHostsUsage(
      cli,
      since === undefined ? undefined : journal().clock.now() - start,
      (on, agents) => {
        all.push(...agents);
        if (json) return agents.forEach((agent) => terminal.printJson({ ...agent, on }));
        if (agents.length === 0) return terminal.print(`\nOn ${on}: no calls`);
        const next = shellCommand(["hail", "thread", "ID", "--on", on]);
        terminal.print(`\nOn ${on} (${next}):\n${table(agents, sumOf(agents))}`);
      },
    );
    const sum = sumOf(all);
    if (!json) terminal.print(`\nEverywhere: ${counted(sum.calls, "call")}, cost ${cost(sum)}`);
  },
});
