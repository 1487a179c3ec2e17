import { orAfter, until, Wakeup } from "../../base/async.ts";
import { clip } from "../../base/text/characters.ts";
import { indented } from "../../base/text/quoting.ts";
import { choicesToList } from "../../decisions/request.ts";
import { decisionsOf, heldWords, whereToAnswer } from "../../live/needs.ts";
import { pickSession } from "../../live/pick_session.ts";
import { findSession, isConnected, listSessions } from "../../live/sessions.ts";
import { LiveDraft } from "../../live/transcript.ts";
import { cursorBefore, EventFollower, lastTurnEvent, type StoredEvent } from "../../store/events.ts";
import type { Journal } from "../../store/journal.ts";
import { type LiveSession, readSession } from "../../store/live_sessions.ts";
import type { Question } from "../../store/questions.ts";
import { shortSessionId } from "../../store/session_list.ts";
import { defineCommand, flag, JSON_FLAG } from "../command.ts";
import type { CliContext } from "../context.ts";
import type { SessionView } from "../watching/session_views.ts";
import { startDaemon } from "./daemon.ts";
import { SESSION_WORD } from "./sessions.ts";

/** A program ends one conversation a moment before it begins the next. */
const SUCCESSOR_SECONDS = 1;
/** A session's state changes a moment before its decision opens, and after that closes. */
const SETTLING_MS = 1500;
const BODY_CHARACTERS = 1500;

function questionRemark({ id, request }: Question): string {
  const { title, body, choices, approveVia } = request;
  const shownBody = clip(body, BODY_CHARACTERS);
  // A body's own list is at its end, which is what a cut takes.
  const listed = shownBody === body ? choicesToList(request) : choices;
  const options = approveVia ? [] : listed.map(({ id, label }) => `${id}. ${label}`);
  const lines = [title, shownBody, ...options].filter(Boolean);
  return `needs you: ${
    indented(lines.join("\n"))
  }\n  Answer in its terminal, or run: hail human answer ${id}`;
}

function outOfReachWords({ id, name, state }: LiveSession): string {
  if (state === "held") return heldWords({ id, name });
  return state === "offline" ? `${name} is offline. This goes on if it comes back.` : "";
}

/** Says once each thing that holds the session up. */
class HoldUps {
  readonly #told = new Set<string>();
  #last?: { readonly words: string; readonly since: number; isTold: boolean };

  constructor(readonly journal: Journal, readonly remark: (words: string) => void) {}

  look(session: LiveSession): void {
    const decisions = decisionsOf(this.journal, session);
    for (const question of decisions) {
      if (!this.#told.has(question.id)) this.remark(questionRemark(question));
      this.#told.add(question.id);
    }
    const isUnexplained = session.state === "waiting" && decisions.length === 0;
    const words = isUnexplained ? whereToAnswer(this.journal, session) : outOfReachWords(session);
    if (words !== this.#last?.words) this.#last = { words, since: performance.now(), isTold: !words };
    if (this.#last.isTold || performance.now() - this.#last.since < SETTLING_MS) return;
    this.#last.isTold = true;
    this.remark(words);
  }
}

function successorOf(journal: Journal, { id, name }: LiveSession): LiveSession | undefined {
  return listSessions(journal).find((other) => other.name === name && other.id !== id && isConnected(other));
}

/** For a conversation that is still empty, the one that its program had open before. */
function forerunnerOf(journal: Journal, { id, instance }: LiveSession): LiveSession | undefined {
  if (lastTurnEvent(journal, id)) return undefined;
  return listSessions(journal).find((at) =>
    at.instance === instance && at.isShared && lastTurnEvent(journal, at.id)
  );
}

/** Shows one session. Resolves to the session that has taken its name, as after /new, or else at the end. */
async function follow(
  { terminal, environment }: CliContext,
  session: LiveSession,
  events: EventFollower,
  view: SessionView,
  signal: AbortSignal,
): Promise<LiveSession | undefined> {
  const { journal } = events;
  const remark = (words: string): void => (view.pauseText(), terminal.remark(words));
  const wakeup = new Wakeup();
  const draft = new LiveDraft(environment, session.id, wakeup.ring);
  const holdUps = new HoldUps(journal, remark);
  const look = (batch: StoredEvent[]): LiveSession | null | undefined => {
    const now = readSession(journal, session.id) ?? { ...session, state: "ended" };
    const isOver = now.state === "ended" || !now.isShared || (!isConnected(now) && successorOf(journal, now));
    // What led to that state may have come since the batch was read.
    for (const event of [...batch, ...events.read()]) view.showEvent(event);
    if (terminal.isOutputClosed) return null;
    if (isOver) return now;
    view.showDraft(draft.after(events.cursor));
    holdUps.look(now);
  };
  const last = await events.follow(look, signal, wakeup).finally(() => (draft.close(), view.endText()));
  if (!last) return undefined;
  const next = last.isShared && session.state !== "ended"
    ? await until(() => successorOf(journal, last), orAfter(signal, SUCCESSOR_SECONDS))
    : undefined;
  if (next?.isShared) remark(`${next.name} has begun a new conversation.`);
  else remark(`${last.name} ${last.isShared ? "has ended" : "is no longer shared"}.`);
  return next?.isShared ? next : undefined;
}

export const attachCommand = defineCommand({
  synopsis: "attach <session>",
  brief: "Follow a live session, or read one that has ended",
  access: "read",
  needs: "daemon",
  flags: { limit: flag.limit("How many earlier entries to show (20)"), json: JSON_FLAG },
  words: SESSION_WORD,
  async run(cli, { json = false, limit = 20 }, given) {
    const { openSessionView } = await import("../watching/session_views.ts");
    const journal = cli.journal();
    const first = findSession(journal, pickSession(journal, given, cli.environment.cwd).id);
    // One that had lost its name was chosen by its id, to be read.
    const isPast = first.state === "ended" || (!isConnected(first) && successorOf(journal, first));
    await cli.interruptible(async (signal) => {
      if (!isPast) await startDaemon(cli, signal);
      const before = isPast ? undefined : forerunnerOf(journal, first);
      if (before) {
        const id = shortSessionId(before, listSessions(journal));
        cli.terminal.remark(
          `nothing has been said here yet. For the conversation before it: hail attach ${id}`,
        );
      }
      let cursor = cursorBefore(journal, { session: first.id }, limit);
      for (
        let session: LiveSession | undefined = isPast ? { ...first, state: "ended" } : first;
        session;
        cursor = 0
      ) {
        const events: EventFollower = new EventFollower(journal, { session: session.id }, cursor);
        session = await follow(
          cli,
          session,
          events,
          await openSessionView(cli.terminal, session.dir, json),
          signal,
        );
      }
      signal.throwIfAborted();
    });
  },
});
