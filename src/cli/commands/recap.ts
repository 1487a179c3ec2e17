import { settlesWithin } from "../../base/async.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { utcTime } from "../../base/text/times.ts";
import { mergedRecap, type Recap, usualRecapStart } from "../../calls/recap/recap.ts";
import { NOTHING_TO_RECAP, recapSummary } from "../../calls/recap/words.ts";
import { catchUpWithHosts, dispatch } from "../../calls/tasks/dispatch.ts";
import { defineCommand, flag, type FlagsOf } from "../command.ts";
import type { CliContext } from "../context.ts";
import { recapLines } from "../recap_page.ts";
import { EVERYWHERE_FLAG, ON_FLAG } from "../relayed.ts";
import { readSince } from "./usage.ts";

const FLAGS = {
  since: flag.text("time", "From then on, as in 12h or 2026-11-02 (24h, or on Monday since Friday)"),
  all: flag.switch("Every row, however many screens that takes"),
  everywhere: EVERYWHERE_FLAG,
  on: ON_FLAG,
  json: flag.switch("Print JSON: one object, with every row"),
};

/** A screen of 24, less the summary and the shell's next prompt. */
const LINES = 22;
const WIDEST = 120;
/** After this long, what the journal holds is printed, with `LATE_LINES` kept for the feeds. */
const FEEDS_MS = 300;
const LATE_LINES = 5;

/** Prints a recap, and then the part of it that is `late`. */
async function show(
  { terminal }: CliContext,
  { since: given, all, everywhere, on, json }: FlagsOf<typeof FLAGS>,
  since: number,
  early: Recap,
  late: Promise<Partial<Recap>> = Promise.resolve({}),
): Promise<void> {
  if (json) return terminal.printJson({ since: utcTime(since), ...mergedRecap([early, await late]) });
  const scope = [
    ...given ? ["--since", given] : [],
    ...on ? ["--on", on] : everywhere ? ["--everywhere"] : [],
  ];
  const room = {
    columns: terminal.isOutputTerminal ? Math.min(terminal.columns, WIDEST) : 80,
    forAll: shellCommand(["hail", "recap", "--all", ...scope]),
  };
  const lines = all ? Infinity : LINES;
  const isWhole = await settlesWithin(late, FEEDS_MS);
  const recap = isWhole ? mergedRecap([early, await late]) : early;
  const first = await recapLines(recap, { ...room, lines: isWhole ? lines : lines - LATE_LINES });
  terminal.print([recapSummary(recap, since), ...first.length > 0 ? first : [NOTHING_TO_RECAP]].join("\n"));
  if (isWhole) return;
  const stopSpinner = terminal.spin((frame) => [`${frame} reading the agents' reports`]);
  const rest = mergedRecap([await late.finally(stopSpinner)]);
  const last = await recapLines(rest, { ...room, lines: Math.max(LATE_LINES, lines - first.length - 1) });
  if (last.length > 0) terminal.print(last.join("\n"));
}

export const recapCommand = defineCommand({
  synopsis: "recap",
  brief: "Show what waits for you, and what ended while you were away",
  access: "read",
  needs: "programs",
  flags: FLAGS,
  readsOtherHosts: true,
  async run(cli, flags) {
    const now = cli.environment.clock.now();
    const since = flags.since === undefined ? usualRecapStart(now) : readSince(flags.since, now);
    const services = await cli.services();
    await cli.interruptible(async (signal) => {
      const hosts = flags.on || flags.everywhere ? await import("../../calls/hosts/recaps.ts") : undefined;
      if (flags.on) {
        return await show(cli, flags, since, await hosts!.recapOn(flags.on, since, services, signal));
      }
      const { readRecap } = await import("../../calls/recap/read_recap.ts");
      const { recapReports } = await import("../../feeds/recap_reports.ts");
      await catchUpWithHosts(services);
      await dispatch(services);
      const here = readRecap(cli.journal(), since, cli.caller);
      const reports = recapReports(services, signal);
      if (!hosts) return await show(cli, flags, since, here, reports);
      const stopSpinner = cli.terminal.spin((frame, elapsed) => [`${frame} asking the hosts · ${elapsed}`]);
      const parts = await Promise.all([reports, hosts.hostsRecaps(since, services, signal)]).finally(
        stopSpinner,
      );
      await show(cli, flags, since, mergedRecap([here, ...parts.flat()]));
    });
  },
});
