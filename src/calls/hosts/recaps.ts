// The recaps of other machines, with next commands that work from this one.

import * as z from "zod/mini";
import { titleOf } from "../../base/text/plain_text.ts";
import { visibleText } from "../../base/text/quoting.ts";
import { shellCommand, shellWords } from "../../base/text/shell_quote.ts";
import { emptyRecap, type Recap, RECAP_SECTIONS, type RecapEntry } from "../recap/recap.ts";
import type { Services } from "../../core/services.ts";
import { RELAYED_COMMANDS } from "./relayed_commands.ts";
import { type HostQuery, type HostRows, readHost, readHosts } from "./everywhere.ts";
import { agentHosts, checkHost } from "./other_hail.ts";

const LINE = z.pipe(z.string(), z.transform(titleOf));
const COUNT = z.optional(z.number());

const ENTRIES = z.array(z.object({
  id: z.pipe(z.string(), z.transform(visibleText)),
  state: LINE,
  outcome: z.optional(LINE),
  agent: z.optional(LINE),
  title: LINE,
  time: z.optional(z.iso.datetime()),
  files: COUNT,
  added: COUNT,
  removed: COUNT,
  check_passed: z.optional(z.boolean()),
  waits_for: z.optional(LINE),
  cost_usd: COUNT,
  next: z.string().check(z.refine((next) => shellWords(next)?.[0] === "hail")),
}));

const RECAP = z.object({
  waiting: ENTRIES,
  failed: ENTRIES,
  finished: ENTRIES,
  running: ENTRIES,
  queued: ENTRIES,
  reports: ENTRIES,
  unreached: ENTRIES,
  files: z.number(),
  added: z.number(),
  removed: z.number(),
  cost_usd: COUNT,
  calls_without_cost: COUNT,
});

type FarRecap = z.infer<typeof RECAP>;

/** What only the person may do takes a login, as does all else that --on does not run. */
function fromHere(next: string, { host, program }: HostRows<FarRecap>): string {
  const [, name = "", ...rest] = shellWords(next)!;
  return visibleText(shellCommand(
    RELAYED_COMMANDS.has(name)
      ? ["hail", name, ...rest, "--on", host]
      : ["ssh", "-t", host, ...[program, name, ...rest].map((word) => shellCommand([word]))],
  ));
}

function located(answer: HostRows<FarRecap>): Recap {
  const [far] = answer.rows;
  if (!far) return emptyRecap();
  const locate = (entry: RecapEntry): RecapEntry => ({
    ...entry,
    on: answer.host,
    next: fromHere(entry.next, answer),
  });
  return { ...far, ...Object.fromEntries(RECAP_SECTIONS.map((name) => [name, far[name].map(locate)])) };
}

/** The period goes as a length of time, since the host's zone and clock are its own. */
function queryOf(since: number, { environment }: Services, signal: AbortSignal): HostQuery<FarRecap> {
  const ago = Math.max(0, environment.clock.now() - since);
  return { args: ["recap", `--since=${ago.toFixed(3)}`], row: RECAP, signal };
}

/** Throws if the host cannot be read. */
export async function recapOn(
  host: string,
  since: number,
  services: Services,
  signal: AbortSignal,
): Promise<Recap> {
  checkHost(host, services);
  return located(await readHost(host, queryOf(since, services, signal), services));
}

/** Tells of each of the agents' hosts as soon as it has answered. The recap of one that could not be read says so. */
export function eachHostsRecap(
  since: number,
  services: Services,
  signal: AbortSignal,
  onRecap: (recap: Recap, host: string) => void,
): Promise<void> {
  return readHosts(agentHosts(services), queryOf(since, services, signal), services, (answer) => {
    if ("rows" in answer) return onRecap(located(answer), answer.host);
    const { host, problem, next } = answer;
    onRecap({ ...emptyRecap(), unreached: [{ id: host, state: "host", title: problem, next }] }, host);
  });
}

export async function hostsRecaps(since: number, services: Services, signal: AbortSignal): Promise<Recap[]> {
  const recaps: Recap[] = [];
  await eachHostsRecap(since, services, signal, (recap) => recaps.push(recap));
  return recaps;
}
