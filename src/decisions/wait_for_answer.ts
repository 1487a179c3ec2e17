import { until, Wakeup } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { typedDuration } from "../base/text/times.ts";
import type { Services } from "../core/services.ts";
import { Subscription } from "../ipc/subscription.ts";
import { followClock } from "../store/clock.ts";
import { deliveriesOf, type Delivery, markDelivered } from "../store/deliveries.ts";
import { BRIEF_WAIT_MS } from "../store/journal.ts";
import { discountSleep } from "../store/listener_health.ts";
import { type Question, readQuestion } from "../store/questions.ts";
import { reapDecision } from "../store/reap_decisions.ts";
import { closeQuestion } from "../store/settle.ts";

const SHORTEST_DELIVERY_SECONDS = 15;
export const NOTICE_DELIVERY_SECONDS = 120;
/** After a delivery has been held up for this long, the asker is told why. */
const DELAY_SECONDS = 6;
/** An open page has been sent a new question by then. */
const OPEN_PAGE_SECONDS = 3;

/** A gap of this long between two looks means that the machine slept. */
const SLEEP_SECONDS = 4;

/** For how long a question that is over waits for another program's lock. */
const LOCKED_SECONDS = 10;

const STOPPED = 'the daemon was stopped. Until "hail daemon start", only "hail human answer" can answer.';

const PAGE_IS_CLOSED =
  "the question is not delivered until the phone page is opened, since no alert links to it.";

function awaitsOnlyPage(deliveries: readonly Delivery[]): boolean {
  const queued = deliveries.filter(({ state }) => state === "queued");
  return queued.length === 1 && queued[0]!.transport === "page";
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
    const time = typedDuration(request.timeoutSeconds);
    const reason =
      `it was not delivered: the phone page was not opened within ${time}, and no alert linked to it.`;
    return [reason, ...problems].join(" ");
  }
  const limit = request.kind === "notice"
    ? NOTICE_DELIVERY_SECONDS
    : Math.max(request.timeoutSeconds || Infinity, SHORTEST_DELIVERY_SECONDS);
  if (age < (daemonProblem ? SHORTEST_DELIVERY_SECONDS : limit)) return undefined;
  return daemonProblem ??
    (problems.join(" ") || "the messenger did not take it in time. See: hail daemon status");
}

/** The warnings about a question's deliveries that its asker should have had by `time`. */
function deliveryWarnings(question: Question, deliveries: readonly Delivery[], time: number): string[] {
  const { created, delivered } = question;
  const isUnseen = delivered === undefined && awaitsOnlyPage(deliveries) &&
    time - created > OPEN_PAGE_SECONDS;
  if (delivered === undefined && !isUnseen) return [];
  const problems = deliveries.flatMap(({ state, problem }) => problem && state !== "queued" ? problem : []);
  return isUnseen ? [PAGE_IS_CLOSED, ...problems] : problems;
}

/**
 * Waits until the question has an outcome, `isEnough` holds or `signal` aborts, and returns the question as it then
 * is. Meanwhile it keeps a daemon running, unless the question waits only at the terminal.
 */
export async function waitForAnswer(
  id: string,
  services: Omit<Services, "config">,
  signal: AbortSignal,
  isEnough?: (question: Question, deliveries: readonly Delivery[]) => boolean,
): Promise<Question> {
  const journal = services.journal();
  const wakeup = new Wakeup();
  const daemon = deliveriesOf(journal, id).length > 0 || readQuestion(journal, id)!.request.relayHost
    ? new Subscription(services.environment, services.runner, { op: "watch", question: id }, wakeup.ring)
    : undefined;
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) services.warn(message);
    warned.add(message);
  };
  let daemonProblem: string | undefined;
  let hasToldOfDelay = false;
  let lookedAt = journal.clock.uptime();
  let unlockedAt = lookedAt;

  async function look(): Promise<Question | undefined> {
    const gap = journal.clock.uptime() - lookedAt;
    lookedAt += gap;
    if (gap >= SLEEP_SECONDS) discountSleep(journal, id, gap);
    if (journal.unlessBusy(BRIEF_WAIT_MS, () => reapDecision(journal, id, lookedAt))) unlockedAt = lookedAt;
    const time = followClock(journal);
    const question = readQuestion(journal, id)!;
    const deliveries = deliveriesOf(journal, id);
    deliveryWarnings(question, deliveries, time).forEach(warn);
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
    if (question.outcome || signal.aborted) return question;
    if (lookedAt - unlockedAt > LOCKED_SECONDS) {
      throw new HailError(
        "other",
        "the question cannot be closed, since another program is holding the journal. Ask again when it has let go.",
      );
    }

    const reason = question.delivered === undefined &&
      reasonToGiveUp(question, time - question.created, deliveries, daemonProblem);
    if (reason && question.request.kind === "notice" && question.request.transports.includes("page")) {
      warn(`${reason} The notice waits on the phone page.`);
      return void markDelivered(journal, id);
    }
    if (reason) return void closeQuestion(journal, id, { status: "failed", reason });
    if (daemon) {
      daemonProblem = await daemon.renew(signal).then(
        () => daemon.isStopped ? STOPPED : undefined,
        messageOf,
      );
      if (daemonProblem && !signal.aborted) warn(daemonProblem);
      daemon.listenerProblems.forEach(warn);
    }
    return isEnough?.(question, deliveries) ? question : undefined;
  }

  try {
    return await until(look, signal, wakeup) ?? readQuestion(journal, id)!;
  } finally {
    daemon?.close();
  }
}
