// What a command or the keyboard screen does to a live session, through the daemon.

import { orAfter } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { checkMayEnd } from "../calls/access.ts";
import type { Steered } from "../calls/steering/steer.ts";
import { LIVE_PREFIX, PERSON } from "../config/names.ts";
import { callerOf, checkIsPerson } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { cursorBefore, EventFollower } from "../store/events.ts";
import { type LiveSession, readSession } from "../store/live_sessions.ts";
import { nothingToStop, takenWords } from "./needs.ts";
import { RemoteHub } from "./remote_hub.ts";
import { findSession, isInTurn } from "./sessions.ts";
import { submitTypedPrompt } from "./typed_prompt.ts";

const STOP_SECONDS = 15;

/** The session as it is now. Throws `not_found` unless it is shared, and has not ended. */
function reachable({ id }: LiveSession, services: Services): LiveSession {
  const session = findSession(services.journal(), id);
  if (session.state !== "ended") return session;
  throw new HailError("not_found", `${session.name} has ended. See: hail sessions`);
}

/** Starts a turn, or else steers the one that runs or waits for its end. Resolves once the session has taken it. */
export async function steerSession(
  given: LiveSession,
  { message, ifBusy }: { readonly message: string; readonly ifBusy: "steer" | "queue" },
  services: Services,
  signal: AbortSignal,
): Promise<Steered> {
  const session = reachable(given, services);
  const hub = new RemoteHub(services.runner, signal);
  await submitTypedPrompt(hub, session, { message, device: "hail", ifBusy }, services);
  return {
    agent: LIVE_PREFIX + session.name,
    thread: session.thread,
    status: ifBusy === "queue" && isInTurn(session) ? "queued" : "delivered",
    text: takenWords(session, ifBusy),
  };
}

/** Ends the turn that runs, and says so once it is over. */
export async function stopSession(
  given: LiveSession,
  services: Services,
  signal: AbortSignal,
): Promise<string> {
  const journal = services.journal();
  const session = reachable(given, services);
  const { id, name } = session;
  if (callerOf(services) !== PERSON) checkMayEnd(services, PERSON, `the turn of ${name}`);
  const events = new EventFollower(journal, { session: id }, cursorBefore(journal, { session: id }, 0));
  await new RemoteHub(services.runner, signal).stop(id);
  const isWorking = (): boolean => isInTurn(readSession(journal, id) ?? { state: "ended" });
  if (session.state !== "offline" && !isInTurn(session) && !isWorking()) {
    return nothingToStop(journal, session);
  }
  // A queued prompt may begin the next turn at once.
  const isOver = await events.follow(
    (batch) => batch.some(({ kind }) => kind === "ending") || !isWorking() || undefined,
    orAfter(signal, STOP_SECONDS),
  );
  if (isOver) return `Stopped the turn of ${name}.`;
  signal.throwIfAborted();
  throw new HailError("temporary", `${name} was told to stop, but has not yet. See: hail attach ${name}`);
}

/** Says what the person has now chosen. */
export async function shareSession(
  { id, name, state }: LiveSession,
  isShared: boolean,
  { environment, runner }: Pick<Services, "environment" | "runner">,
  signal: AbortSignal,
): Promise<string> {
  checkIsPerson(environment.variables, `${isShared ? "share" : "unshare"} a live session`);
  await new RemoteHub(runner, signal).share(id, isShared);
  if (!isShared) return `${name} is no longer shared.`;
  return state === "ended"
    ? `${name} has ended. What was kept of it can be read again.`
    : `${name} is shared.`;
}
