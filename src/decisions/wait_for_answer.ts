import { Wakeup } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { formatDuration } from "../base/text/times.ts";
import { Subscription } from "../ipc/subscription.ts";
import { followClock } from "../store/clock.ts";
import { BRIEF_WAIT_MS } from "../store/journal.ts";
import { deliveriesOf, type Delivery } from "./deliveries.ts";
import {
  closeQuestion,
  closeStaleQuestions,
  discountSleep,
  type Question,
  readQuestion,
} from "./questions.ts";
import type { HumanServices } from "./services.ts";

/** The daemon tells of a messenger's answer at once. This is for one from the terminal, and for the deadline. */
const LOOK_MS = { alone: 100, withDaemon: 400 };
const SHORTEST_DELIVERY_SECONDS = 15;
const NOTICE_DELIVERY_SECONDS = 120;
/** The asker is told why a delivery is held up for longer. */
const DELAY_SECONDS = 6;
/** An open page has been sent a new question by then. */
const OPEN_PAGE_SECONDS = 3;

/** A gap of this long between two looks means that the machine slept. */
const SLEEP_SECONDS = 4;

/** For how long a question that is over waits for another program's lock. */
const LOCKED_SECONDS = 10;

type Enough = (question: Question) => boolean;

const STOPPED = 'the daemon was stopped. Until "hail daemon start", only "hail human answer" can answer.';

const PAGE_IS_CLOSED =
  "the question is not delivered until the phone page is opened, since no alert links to it.";

function awaitsOnlyPage(deliveries: readonly Delivery[]): boolean {
  return deliveries.filter(({ state }) => state === "queued").map(({ transport }) => transport).join() ===
    "page";
}

/** Why an undelivered question must now be given up, if it must. */
function reasonToGiveUp(
  { request }: Question,
  age: number,
  deliveries: readonly Delivery[],
  daemonProblem: string | undefined,
): string | undefined {
  const problems = deliveries.flatMap(({ problem }) => problem ?? []);
  if (!daemonProblem && awaitsOnlyPage(deliveries)) {
    if (age < (request.timeoutSeconds || Infinity)) return undefined;
    const time = formatDuration(request.timeoutSeconds);
    return [
      `it was not delivered: the phone page was not opened within ${time}, and no alert linked to it.`,
      ...problems,
    ].join(" ");
  }
  const limit = request.kind === "notice"
    ? NOTICE_DELIVERY_SECONDS
    : Math.max(request.timeoutSeconds || Infinity, SHORTEST_DELIVERY_SECONDS);
  if (age < (daemonProblem ? SHORTEST_DELIVERY_SECONDS : limit)) return undefined;
  return daemonProblem ??
    (problems.join(" ") || "the messenger did not take it in time. See: hail daemon status");
}

async function watch(
  id: string,
  daemon: Subscription | undefined,
  bell: Wakeup,
  services: HumanServices,
  signal: AbortSignal,
  isEnough?: Enough,
): Promise<Question> {
  const journal = services.journal();
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) services.warn(message);
    warned.add(message);
  };
  let daemonProblem: string | undefined;
  let hasToldOfDelay = false;
  for (let lookedAt = journal.clock.uptime(), freeAt = lookedAt;;) {
    const gap = journal.clock.uptime() - lookedAt;
    lookedAt += gap;
    if (gap >= SLEEP_SECONDS) discountSleep(journal, id, gap);
    const isFree = journal.unlessBusy(BRIEF_WAIT_MS, () => closeStaleQuestions(journal, id, lookedAt));
    if (isFree) freeAt = lookedAt;
    const time = followClock(journal);
    const question = readQuestion(journal, id)!;
    const age = time - question.created;
    const isDelivered = question.delivered !== undefined;
    const deliveries = deliveriesOf(journal, id);
    const isUnseen = !isDelivered && awaitsOnlyPage(deliveries) &&
      age > OPEN_PAGE_SECONDS;
    if (isUnseen) warn(PAGE_IS_CLOSED);
    for (const { state, problem } of isDelivered || isUnseen ? deliveries : []) {
      if (problem && state !== "queued") warn(problem);
    }
    const held = deliveries.find(({ state, failingSince }) =>
      state === "queued" && time - (failingSince ?? time) > DELAY_SECONDS
    );
    if (held && !hasToldOfDelay && !question.outcome) {
      warn(`${held.problem} hail goes on trying.`);
      hasToldOfDelay = true;
    }
    // A notice may be through on one transport before the daemon has heard of it.
    if (question.outcome?.status === "delivered") {
      await daemon?.renew(signal).catch((error) => warn(messageOf(error)));
    }
    if (question.outcome || signal.aborted || isEnough?.(question)) return question;
    if (lookedAt - freeAt > LOCKED_SECONDS) {
      throw new HailError(
        "other",
        "the question cannot be closed, since another program is holding the journal. Ask again when it has let go.",
      );
    }

    const reason = isDelivered ? undefined : reasonToGiveUp(question, age, deliveries, daemonProblem);
    if (reason) closeQuestion(journal, id, { status: "failed", reason });
    else if (daemon) {
      daemonProblem = await daemon.renew(signal).then(
        () => daemon.isStopped ? STOPPED : undefined,
        messageOf,
      );
      if (daemonProblem && !signal.aborted) warn(daemonProblem);
      daemon.listenerProblems.forEach(warn);
    }
    await bell.wait(daemon ? LOOK_MS.withDaemon : LOOK_MS.alone, signal);
  }
}

/**
 * Waits until the question has an outcome, `isEnough` holds or `signal` aborts, and returns it as it then is.
 * Meanwhile it keeps a daemon running, if a messenger or the page is involved.
 */
export function attend(
  id: string,
  services: HumanServices,
  signal: AbortSignal,
  isEnough?: Enough,
): Promise<Question> {
  const bell = new Wakeup();
  const daemon = deliveriesOf(services.journal(), id).length > 0
    ? new Subscription(services.environment, services.runner, { op: "watch", question: id }, bell.ring)
    : undefined;
  return watch(id, daemon, bell, services, signal, isEnough).finally(() => daemon?.close());
}
