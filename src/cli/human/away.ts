import { utcTime } from "../../base/text/times.ts";
import { type AwayMarker, clearMarker, markerPath, writeMarker } from "../../decisions/away_status.ts";
import { routeFor } from "../../decisions/channel.ts";
import type { Command } from "../command.ts";
import type { CliContext } from "../context.ts";
import {
  CHANNEL_FLAG,
  defineVerb,
  durationFlag,
  humanServices,
  OUTPUT_FLAGS,
  printJson,
  wantsJson,
} from "./verb.ts";

export const channelCommand = defineVerb({
  synopsis: "channel",
  brief: "Show where a question would go",
  access: "read",
  needs: "programs",
  flags: { channel: CHANNEL_FLAG, ...OUTPUT_FLAGS },
  async run(cli, flags) {
    const services = await humanServices(cli);
    const { channel, policy, reason, until } = await routeFor(flags.channel?.at(-1), services);
    if (wantsJson(flags)) printJson(cli, { channel, policy, reason, away_until: until && utcTime(until) });
    else cli.terminal.print(channel);
  },
});

async function report(cli: CliContext, done: string): Promise<void> {
  cli.terminal.print(done);
  const { channel, reason } = await routeFor(undefined, await humanServices(cli));
  cli.terminal.print(`channel: ${channel} (${reason})`);
}

function markerCommand(mode: AwayMarker["mode"], brief: string): Command {
  return defineVerb({
    synopsis: mode,
    brief,
    access: "all",
    needs: "programs",
    flags: { for: durationFlag("Only for this long, as in 2h") },
    run(cli, flags) {
      const until = flags.for ? Math.ceil(cli.environment.clock.now() + flags.for) : undefined;
      writeMarker({ mode, until }, cli.environment);
      const end = until ? utcTime(until) : "cleared";
      return report(cli, `${mode} until ${end}: ${markerPath(cli.environment)}`);
    },
  });
}

export const awayCommand = markerCommand("away", "Say that nobody is watching the terminal");
export const afkCommand = markerCommand("afk", "Say that you cannot be reached at all");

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
