// @ts-check
/** @import { ListedSession } from "../list_wire.ts" */
/** @import { Card, PageFrame } from "../wire.ts" */

/**
 * @typedef {object} Screen
 * @property {() => [title: string, detail?: string]} heading
 * @property {string} [back] Where its back link leads. A screen with one has no tabs.
 * @property {HTMLElement} content
 * @property {HTMLElement} [footer]
 * @property {() => Record<string, string>} [focus] What the stream is to follow.
 * @property {(frames: PageFrame[]) => void} draw Called after each change of the state.
 */

/** What the daemon last said. A list is undefined until it has come. */
export const state = {
  isConnected: false,
  /** @type {readonly ListedSession[] | undefined} */
  sessions: undefined,
  /** @type {Map<string, string>} */
  previews: new Map(),
  /** @type {readonly (Card & { deadline?: number, isOverdue?: boolean })[] | undefined} */
  waiting: undefined,
  /** The questions that were answered here, whether or not the answer has arrived. @type {Set<string>} */
  answered: new Set(),
  /** By thread, for the asks that were sent from here. @type {Map<string, readonly string[]>} */
  warnings: new Map(),
};

/** @type {Map<string, Card>} */
let cards = new Map();

/** @param {PageFrame} frame */
export function absorb(frame) {
  if (frame.kind === "sessions") state.sessions = frame.sessions;
  if (frame.kind === "preview") state.previews.set(frame.session, frame.text);
  if (frame.kind === "card") cards.set(frame.card.id, frame.card);
  if (frame.kind === "waiting") {
    state.waiting = frame.cards.flatMap(({ id, deadline, isOverdue }) => {
      const card = cards.get(id);
      return card ? { ...card, deadline, isOverdue } : [];
    });
    cards = new Map(state.waiting.map((card) => [card.id, card]));
  }
}

/** @param {string | undefined} thread */
export function waitingIn(thread) {
  return state.waiting?.filter((card) => card.thread === thread) ?? [];
}
