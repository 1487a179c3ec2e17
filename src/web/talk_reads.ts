// What the screen of a thread or a session asks for only when the person wants it: earlier lines, steps and diffs.

import { PATCH_IS_CUT, WHOEVER_CHANGED } from "../base/changes.ts";
import { CallOutputs } from "../calls/call_outputs.ts";
import { diffWorktree, findWorktree } from "../calls/workspace/worktrees.ts";
import { readPatch } from "../store/changes.ts";
import { EventFollower, type EventSource, otherHalfOf } from "../store/events.ts";
import { type LiveSession, readSession } from "../store/live_sessions.ts";
import { endOfCall, workingFolderOf } from "../store/watched_calls.ts";
import { diffParts } from "./diff_parts.ts";
import type { PageContext } from "./page_context.ts";
import { proseParts } from "./prose_parts.ts";
import { HttpRefusal, requiredCount } from "./requests.ts";
import { sessionTranscript } from "./session_transcript.ts";
import type { LineBatch, WorkItem } from "./talk_wire.ts";
import type { Part } from "./text_wire.ts";
import { callWork, threadTranscript } from "./thread_transcript.ts";
import { outputParts, toolInputParts } from "./tool_parts.ts";

/** One generated file must not crowd out the others, nor all of them a phone's memory. */
const DIFF_UNITS = { file: 500_000, all: 4_000_000 };
/** The page does not wait much longer. */
const DIFF_LIMIT_MS = 40_000;

type Read = (context: PageContext, query: URLSearchParams) => object | Promise<object>;

/** Throws unless it is shared. */
export function sharedSession({ journal }: PageContext, id: string): LiveSession {
  const session = readSession(journal, id);
  if (session?.isShared) return session;
  throw new HttpRefusal(404, "That session is not shared. To share it: hail sessions share NAME");
}

function earlier(context: PageContext, query: URLSearchParams): LineBatch {
  const session = query.get("session");
  const transcript = session === null
    ? threadTranscript(context, query.get("thread") ?? "")
    : sessionTranscript(context, sharedSession(context, session).id);
  return transcript.before(requiredCount(query, "before"));
}

function sourceIn(context: PageContext, query: URLSearchParams): [EventSource, folder?: string] {
  const session = query.get("session");
  if (session !== null) return [{ session }, sharedSession(context, session).dir];
  const call = requiredCount(query, "call");
  return [{ call }, workingFolderOf(context.journal, call)];
}

function step(context: PageContext, query: URLSearchParams): Part[] {
  const [[source, folder], seq] = [sourceIn(context, query), requiredCount(query, "seq")];
  const [event] = new EventFollower(context.journal, source, seq - 1).read(1);
  if (event?.seq !== seq) throw new HttpRefusal(404, "That step is no longer kept.");
  if (event.kind !== "tool_start") return event.kind === "tool_end" ? outputParts(event.text) : [];
  const output = otherHalfOf(context.journal, source, event)?.text ?? "";
  return [...toolInputParts(event.tool, event.text, folder), ...outputParts(output)];
}

/** Without the check, and the text after the last step, which is the reply. The call's line has both. */
function work({ journal }: PageContext, query: URLSearchParams): WorkItem[] {
  const call = requiredCount(query, "call");
  const { text, steps: all, steers } = new CallOutputs(journal, Infinity).read([call])[0]!;
  const steps = endOfCall(journal, call)?.check ? all.slice(0, -1) : all;
  return callWork(journal).news({ text: text.slice(0, steps.at(-1)?.at), steps, steers, isCut: false });
}

/** It was bounded when it was made. */
function diffInPlace({ journal }: PageContext, call: number): Part[] {
  const patch = readPatch(journal, call);
  if (!patch) throw new HttpRefusal(404, "That diff is no longer kept.");
  const notes = [WHOEVER_CHANGED, ...patch.isCut ? [PATCH_IS_CUT] : []];
  return [...proseParts(notes.join(" ")), ...diffParts(patch.text)];
}

async function diff(context: PageContext, query: URLSearchParams): Promise<Part[]> {
  if (query.has("call")) return diffInPlace(context, requiredCount(query, "call"));
  const signal = AbortSignal.timeout(DIFF_LIMIT_MS);
  const worktree = findWorktree(context.journal, query.get("worktree") ?? "");
  const { patch = "" } = await diffWorktree(worktree, { withPatch: true, signal }, await context.services());
  let room = DIFF_UNITS.all;
  return diffParts(patch).map((part) => {
    const units = part.lines.reduce((sum, line) => sum + line.length + 1, 0);
    if (units > Math.min(room, DIFF_UNITS.file)) {
      return { ...part, lines: [], note: `is too long for this page. See: hail diff ${worktree.name}` };
    }
    room -= units;
    return part;
  });
}

/** By path. */
export const TALK_READS: ReadonlyMap<string, Read> = new Map(
  Object.entries<Read>({ earlier, step, work, diff }).map(([name, read]) => [`/api/${name}`, read]),
);
