import { utcTime } from "../../base/text/times.ts";
import { type AwayMarker, clearMarker, markerPath, writeMarker } from "../../decisions/away_status.ts";
import { routeFor } from "../../decisions/channel.ts";
import type { CliContext } from "../context.ts";
import { CHANNEL_FLAG, defineVerb, durationFlag, OUTPUT_FLAGS, wantsJson } from "./flags.ts";
import { humanServices, printJson } from "./output.ts";

const FOR_FLAG = durationFlag("Only for this long, as in 2h");

export const channelCommand = defineVerb({
  synopsis: "channel",
  brief: "Show where a question would go",
  access: "read",
  needs: "programs",
  flags: { channel: CHANNEL_FLAG, ...OUTPUT_FLAGS },
  async run(cli, flags) {
    const { channel, policy, reason, until } = await routeFor(
      flags.channel?.at(-1),
      await humanServices(cli),
    );
    if (wantsJson(flags)) printJson(cli, { channel, policy, reason, away_until: until && utcTime(until) });
    else cli.terminal.print(channel);
  },
});

async function report(cli: CliContext, done: string): Promise<void> {
  cli.terminal.print(done);
  const { channel, reason } = await routeFor(undefined, await humanServices(cli));
  cli.terminal.print(`channel: ${channel} (${reason})`);
}

function declare(mode: AwayMarker["mode"], cli: CliContext, seconds?: number): Promise<void> {
  const until = seconds ? Math.ceil(cli.environment.clock.now() + seconds) : undefined;
  writeMarker({ mode, until }, cli.environment);
  return report(
    cli,
    `${mode} until ${until ? utcTime(until) : "cleared"}: ${markerPath(cli.environment)}`,
  );
}

export const awayCommand = defineVerb({
  synopsis: "away",
  brief: "Say that nobody is watching the terminal",
  access: "all",
  needs: "programs",
  flags: { for: FOR_FLAG },
  run(cli, flags) {
    return declare("away", cli, flags.for);
  },
});

export const afkCommand = defineVerb({
  synopsis: "afk",
  brief: "Say that you cannot be reached at all",
  access: "all",
  needs: "programs",
  flags: { for: FOR_FLAG },
  run(cli, flags) {
    return declare("afk", cli, flags.for);
  },
});

export const hereCommand = defineVerb({
  synopsis: "here",
  brief: "Say that you are back",
  access: "all",
  needs: "programs",
  run(cli) {
    clearMarker(cli.environment);
    return report(cli, "here");
  },
});
