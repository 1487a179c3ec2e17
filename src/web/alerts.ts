// What the phones are to be rung for, and in which words.

import { DAY_SECONDS } from "../base/clock.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { type PendingDecision, whatWaits } from "../decisions/approvals/waiting.ts";
import type { LiveHub } from "../live/hub.ts";
import type { Approval } from "../store/approvals.ts";
import type { Journal } from "../store/journal.ts";
import { allSessions, type LiveSession } from "../store/live_sessions.ts";
import { type PageItem, pageItems } from "../store/push_subscriptions.ts";
import { readQuestion } from "../store/questions.ts";
import { type ToldEnds, toldEnds } from "../store/task_notices.ts";
import { readTask } from "../store/tasks.ts";
import type { PushedAlert } from "./push_wire.ts";

/** For how long a notice is worth a push, and the longest that a push waits for a phone that is off. */
/** In characters. At 4 bytes each, they leave a push far below its limit. */
const LONGEST = { title: 100, body: 400 };

interface AlertWords {
  /** hail's own, which are all that a push says by default. */
  readonly headline: string;
  /** An agent's or the person's, masked. */
  readonly title: string;
  readonly body: string;
  readonly route: string;
}

export interface Alert {
  /** The id of a card, a notice or a task, or one for a session. Each device is rung once for it. */
  readonly key: string;
  /** Absent for a session, which needs the person now, however long it has waited. */
  readonly created?: number;
  /** False if its asker has settled already that it goes to the phone. */
  readonly followsPresence: boolean;
  readonly keepSeconds: number;
  readonly words: () => AlertWords;
}

function routeTo(screen: "cards" | "sessions" | "threads", id: string): string {
  return `#/${screen}/${encodeURIComponent(id)}`;
}

function askedAlert(journal: Journal, { id, created, timeoutSeconds }: PageItem): Alert {
  function words(): AlertWords {
    const { kind, title = "", body = "", approveVia } = readQuestion(journal, id)?.request ?? {};
    // A notice has no card. The first screen shows it, with its attachments.
    if (kind === "notice") return { headline: "An agent has a notice for you", title, body, route: "#/" };
    const headline = approveVia ? "An agent needs your approval" : "An agent has a question";
    return { headline, title, body, route: routeTo("cards", id) };
  }
  const keepSeconds = Math.min(timeoutSeconds || Infinity, DAY_SECONDS);
  return { key: id, created, followsPresence: false, keepSeconds, words };
}

function endsAlert(journal: Journal, { notice, lastTask, ended, count }: ToldEnds): Alert {
  function words(): AlertWords {
    // The title of this notice is hail's own.
    const { title = "A task has ended", body = "" } = readQuestion(journal, notice)?.request ?? {};
    const thread = count === 1 ? readTask(journal, lastTask)?.thread : undefined;
    return { headline: title, title, body, route: thread ? routeTo("threads", thread) : "#/" };
  }
  return { key: lastTask, created: ended, followsPresence: false, keepSeconds: DAY_SECONDS, words };
}

function approvalAlert(journal: Journal, { id, created, expires, sender, subject }: Approval): Alert {
  const headline = "A request needs your approval";
  const body = `From ${sender}, for ${subject.agent}, in ${subject.mode} mode.`;
  return {
    key: id,
    created,
    followsPresence: true,
    keepSeconds: Math.max(1, expires - journal.clock.now()),
    words: () => ({ headline, title: headline, body, route: routeTo("cards", id) }),
  };
}

function sessionKey({ id }: LiveSession): string {
  return `session ${id}`;
}

/** One for each of the session's cards, or else one for the session itself. */
function sessionAlerts(session: LiveSession, waiting: readonly PendingDecision[]): Alert[] {
  const { id, name, thread } = session;
  const alert = (key: string, words: Omit<AlertWords, "headline">): Alert => ({
    key,
    followsPresence: true,
    keepSeconds: DAY_SECONDS,
    words: () => ({ headline: "A session needs you", ...words }),
  });
  const cards = waiting.flatMap((card) => "question" in card && card.thread === thread ? card.question : []);
  if (cards.length > 0) {
    return cards.map(({ id, request: { title, body } }) =>
      alert(id, { title, body, route: routeTo("cards", id) })
    );
  }
  return [
    alert(sessionKey(session), {
      title: `${name} needs you`,
      body: session.title,
      route: routeTo("sessions", id),
    }),
  ];
}

/** The alerts that stand now. `keys` also has those that may yet stand, or again, for which no device rings twice. */
export function currentAlerts(hub: LiveHub, mayApprove: boolean): { alerts: Alert[]; keys: Set<string> } {
  const { journal } = hub;
  const waiting = whatWaits(journal);
  const sessions = allSessions(journal).filter(({ isShared }) => isShared);
  const since = journal.clock.now() - DAY_SECONDS;
  const ends = toldEnds(journal, since);
  const asked = pageItems(journal, since).filter(({ id }) => !ends.some(({ notice }) => notice === id));
  // An approval that has had a question was rung for as that.
  const approvals = waiting.flatMap((card) => "approval" in card ? card.approval : [])
    .filter(({ state, question }) => mayApprove && state === "awaiting" && question === undefined);
  // A session that asks through hail's tools rings as its question does.
  const needy = sessions.filter(({ id, state }) => state === "waiting" && !hub.linkOf(id)?.asksPerson);
  const alerts = [
    ...asked.map((item) => askedAlert(journal, item)),
    ...approvals.map((approval) => approvalAlert(journal, approval)),
    ...needy.flatMap((session) => sessionAlerts(session, waiting)),
    ...ends.map((told) => endsAlert(journal, told)),
  ];
  const absent = sessions.filter(({ state }) => state === "offline").map(sessionKey);
  return {
    alerts,
    keys: new Set([...alerts.map(({ key }) => key), ...waiting.map(({ id }) => id), ...absent]),
  };
}

export function pushedAlert({ key, words }: Alert, isTextShown: boolean): PushedAlert {
  const { headline, title, body, route } = words();
  if (!isTextShown) {
    return { title: headline, body: `On ${Deno.hostname()}. Tap to open it.`, route, tag: key };
  }
  const shown = (text: string, limit: number): string => excerpt(plainText(text), limit);
  return { title: shown(title, LONGEST.title) || headline, body: shown(body, LONGEST.body), route, tag: key };
}
