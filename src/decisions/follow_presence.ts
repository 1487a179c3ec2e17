// A question that follows the person: it waits on this machine while they are here, and goes to their phone once not.

import { until } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import type { HumanServices } from "../core/services.ts";
import type { Reaction } from "../messengers/messenger.ts";
import { answer, personAtTerminal } from "./answering.ts";
import { isAway, readMarker } from "./away_status.ts";
import { routeFor } from "./channel.ts";
import { composeQuestion, type HeldQuestion, openQuestion, type QuestionDraft } from "./open_question.ts";

/** How long a terminal has a question before the phone is asked too, since nobody may be looking. */
export const TERMINAL_HEAD_START_MS = 15_000;

/** Asks at the caller's terminal. Undefined if its input ends, or `signal` aborts. */
export type AskTerminal = (signal: AbortSignal) => Promise<Reaction | undefined>;

const ONLY_HERE = { transports: ["local"], channel: "messenger" } as const;
const NEVER = new Promise<never>(() => {});

/** Resolves once the phone may be asked, or `signal` aborts. That is at once if the person is away, or leaves. */
export async function phoneIsDue(
  headStartMs: number,
  services: HumanServices,
  signal: AbortSignal,
): Promise<void> {
  const { environment } = services;
  const dueAt = performance.now() + headStartMs;
  // Finding the channel may start Herdr, so it is done again only after the marker has changed.
  let closedAt: string | undefined;
  const newMarker = (): string | undefined => {
    if (!isAway(environment) && performance.now() < dueAt) return undefined;
    const marker = readMarker(environment);
    const state = JSON.stringify([marker, (marker?.until ?? Infinity) > environment.clock.now()]);
    return state === closedAt ? undefined : state;
  };
  do closedAt = await until(newMarker, signal); while (
    !signal.aborted && (await routeFor(undefined, services)).channel !== "messenger"
  );
}

/** The draft for the phone and this machine together. Undefined if the phone cannot be asked. */
async function withPhone(draft: QuestionDraft, services: HumanServices): Promise<QuestionDraft | undefined> {
  const request = await composeQuestion(draft, services).then(({ request }) => request, () => undefined);
  if (request?.relayHost) return draft;
  const transports = request?.transports.filter((name) => name !== "local") ?? [];
  return transports.length > 0 ? { ...draft, transports: [...transports, "local"] } : undefined;
}

/** Asks the person wherever they are. Resolves when the question has ended, and throws if it cannot be asked. */
export async function askWherePersonIs(
  draft: QuestionDraft,
  services: HumanServices,
  signal: AbortSignal,
  askTerminal?: AskTerminal,
): Promise<HeldQuestion> {
  const isHere = askTerminal || (await routeFor(undefined, services)).channel === "terminal";
  if (!isHere || draft.approveVia?.includes("terminal") === false) {
    return await openQuestion(draft, services, signal);
  }

  let withdrawal = new AbortController();
  const open = (asked: QuestionDraft): Promise<HeldQuestion> =>
    openQuestion(asked, services, AbortSignal.any([signal, (withdrawal = new AbortController()).signal]));
  /** An answer that came first stands. */
  async function replace(held: HeldQuestion, asked: QuestionDraft, why: string): Promise<HeldQuestion> {
    withdrawal.abort(new HailError("other", why));
    if ((await held.outcome).by || signal.aborted) return held;
    await held.release();
    return await open(asked);
  }

  const over = new AbortController();
  const whileOpen = AbortSignal.any([signal, over.signal]);
  const atOnce = isAway(services.environment) ? await withPhone(draft, services) : undefined;
  let held = await open(atOnce ?? { ...draft, ...ONLY_HERE });
  if (!askTerminal) services.warn(`${draft.label} waits for you: hail human answer ${held.id}`);
  const typing = askTerminal?.(whileOpen);
  let typed = typing?.then((reaction) => ({ reaction })) ?? NEVER;
  let due = atOnce ? NEVER : phoneIsDue(askTerminal ? TERMINAL_HEAD_START_MS : 0, services, whileOpen)
    .then(() => withPhone(draft, services)).then((forPhone) => forPhone ? { forPhone } : NEVER, () => NEVER);
  try {
    for (;;) {
      const next = await Promise.race([held.outcome, typed, due]);
      if ("status" in next) return held;
      if ("forPhone" in next) {
        due = NEVER;
        held = await replace(held, next.forPhone, "it was passed on to the phone");
        continue;
      }
      typed = NEVER;
      if (!next.reaction) withdrawal.abort(new HailError("other", "the terminal gave no answer"));
      else {
        // Only the machine that a question was passed on to can take its answer.
        if (held.request.relayHost) {
          held = await replace(held, { ...draft, ...ONLY_HERE }, "it was answered elsewhere");
        }
        answer(services.journal(), held.id, next.reaction, personAtTerminal());
      }
    }
  } catch (error) {
    await held.release();
    throw error;
  } finally {
    over.abort();
    await typing;
  }
}
