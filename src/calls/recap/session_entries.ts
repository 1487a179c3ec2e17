import { TURN_STOPPED } from "../../base/event.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { utcTime } from "../../base/text/times.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { lastTurnEvent } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import type { Question } from "../../store/questions.ts";
import { sessionHandle, waitsOn } from "../../store/session_list.ts";
import type { Recap, RecapSection } from "./recap.ts";

type Place = [RecapSection, state: string, time: number];

/** Of a session that is not shared, hail knows only whether it waits or has failed. */
function placeOf(journal: Journal, session: LiveSession, since: number): Place | undefined {
  const { id, state, isShared, seen } = session;
  if (state === "waiting") return ["waiting", "needs you", seen];
  if (state === "busy") return isShared ? ["running", "running", seen] : undefined;
  if (seen < since) return undefined;
  if (state === "failed") return ["failed", "failed", seen];
  const last = isShared ? lastTurnEvent(journal, id) : undefined;
  if (!last) return undefined;
  if (last.kind !== "ending") {
    return state === "offline" ? ["running", "out of reach", seen] : ["failed", "cut off", seen];
  }
  if (last.ts < since) return undefined;
  if (last.isOk) return ["finished", "finished", last.ts];
  return ["failed", last.text === TURN_STOPPED ? "stopped" : "no answer", last.ts];
}

/** A row for each live session, by its last turn. One that waits on one of `questions` is listed as that. */
export function sessionParts(
  journal: Journal,
  sessions: readonly LiveSession[],
  since: number,
  questions: readonly Question[],
): Partial<Recap>[] {
  return sessions.flatMap((session): Partial<Recap>[] => {
    const place = placeOf(journal, session, since);
    if (!place || questions.some((question) => waitsOn(session, question))) return [];
    const [[section, state, time], { name, program: agent, title, isShared }] = [place, session];
    const handle = sessionHandle(session, sessions);
    const entry = {
      id: LIVE_PREFIX + handle,
      state,
      agent,
      title: title ? `${name} · ${title}` : name,
      time: utcTime(time),
      next: shellCommand(isShared ? ["hail", "attach", handle] : ["hail", "sessions"]),
    };
    return [{ [section]: [entry] }];
  });
}
