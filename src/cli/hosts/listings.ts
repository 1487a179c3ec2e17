// The other hosts' parts of `hail tasks --everywhere` and `hail usage --everywhere`.

import * as z from "zod/mini";
import { dollars } from "../../base/text/amounts.ts";
import { titleOf } from "../../base/text/plain_text.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { type HostQuery, readHosts } from "../../calls/hosts/everywhere.ts";
import { agentHosts } from "../../calls/hosts/other_hail.ts";
import type { AgentUsage } from "../../store/spending.ts";
import type { CliContext } from "../context.ts";
import { listedTime, printListing } from "../listing.ts";

const WORD = z.string().check(z.regex(/^[\w:,/.-]+$/));

const TASK = z.looseObject({
  id: WORD,
  status: WORD,
  title: z.string(),
  agent: z.optional(z.string()),
  created: z.iso.datetime(),
  cost_usd: z.optional(z.number()),
});

const SUM = z.nullable(z.number());
const TOTALS = {
  calls: z.number(),
  seconds: SUM,
  input_tokens: SUM,
  output_tokens: SUM,
  cost_usd: SUM,
  calls_without_cost: z.number(),
};
const USAGE = z.object({ agent: WORD, ...TOTALS, threads: z.array(z.object({ thread: WORD, ...TOTALS })) });

async function eachHost<Row>(
  cli: CliContext,
  query: Pick<HostQuery<Row>, "args" | "row">,
  show: (host: string, rows: readonly Row[]) => void | Promise<void>,
): Promise<void> {
  const services = await cli.services();
  await cli.interruptible((signal) =>
    readHosts(agentHosts(services), { ...query, signal }, services, (answer) => {
      if ("rows" in answer) return show(answer.host, answer.rows);
      cli.terminal.remark(`${answer.problem} Try: ${answer.next}`);
    })
  );
}

export function printHostsTasks(cli: CliContext, limit: number, asJson: boolean | undefined): Promise<void> {
  const { terminal } = cli;
  // A listing may wait for its measure, and another host's must not come between it and its heading.
  let printed = Promise.resolve();
  return eachHost(cli, { args: ["tasks", `--limit=${limit}`], row: TASK }, (on, tasks) => {
    const nextOf = (id: string): string => shellCommand(["hail", "status", id, "--on", on]);
    if (asJson) return tasks.forEach((task) => terminal.printJson({ ...task, on, next: nextOf(task.id) }));
    const rows = tasks.map(({ id, title, created, status, agent = "", cost_usd: cost }) => ({
      id,
      title: titleOf(title),
      facts: [
        listedTime(Date.parse(created) / 1000),
        status,
        titleOf(agent),
        cost === undefined ? "" : dollars(cost),
        nextOf(id),
      ],
    }));
    return printed = printed.then(() => {
      terminal.print(`\nOn ${on}:${rows.length > 0 ? "" : " no tasks"}`);
      return printListing(cli, rows);
    });
  });
}

/** `agoSeconds` in place of a time, since the host's zone and clock are its own. */
export function readHostsUsage(
  cli: CliContext,
  agoSeconds: number | undefined,
  show: (host: string, agents: readonly AgentUsage[]) => void,
): Promise<void> {
  const since = agoSeconds === undefined ? [] : [`--since=${Math.max(0, agoSeconds).toFixed(3)}`];
  return eachHost(cli, { args: ["usage", ...since], row: USAGE }, show);
}
