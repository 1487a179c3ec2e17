import { utcTime } from "../../base/text/times.ts";
import { CHANNEL_POLICIES } from "../../config/human.ts";
import { clearMarker, type Marker, markerPath, writeMarker } from "../../decisions/away_status.ts";
import { routeFor } from "../../decisions/channel.ts";
import type { Session } from "../session.ts";
import { humanServices, printJson } from "./context.ts";
import type { Arguments } from "./flags.ts";

export async function channel(session: Session, args: Arguments): Promise<void> {
  const { channel, policy, reason, until } = await routeFor(
    args.among("channel", CHANNEL_POLICIES).at(-1),
    await humanServices(session),
  );
  if (args.isJson) printJson(session, { channel, policy, reason, away_until: until && utcTime(until) });
  else session.terminal.print(channel);
}

async function report(session: Session, done: string): Promise<void> {
  session.terminal.print(done);
  const { channel, reason } = await routeFor(undefined, await humanServices(session));
  session.terminal.print(`channel: ${channel} (${reason})`);
}

function declare(mode: Marker["mode"], session: Session, args: Arguments): Promise<void> {
  const seconds = args.seconds("for");
  const until = seconds ? Math.ceil(session.environment.clock.now() + seconds) : undefined;
  writeMarker({ mode, until }, session.environment);
  return report(
    session,
    `${mode} until ${until ? utcTime(until) : "cleared"}: ${markerPath(session.environment)}`,
  );
}

export function away(session: Session, args: Arguments): Promise<void> {
  return declare("away", session, args);
}

export function afk(session: Session, args: Arguments): Promise<void> {
  return declare("afk", session, args);
}

export function here(session: Session): Promise<void> {
  clearMarker(session.environment);
  return report(session, "here");
}
