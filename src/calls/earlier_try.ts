// A call may be another try at the request of a call that did not succeed: a retry, or a resume after a usage limit.

import { HailError } from "../base/errors.ts";
import type { OutcomeName } from "../base/outcome.ts";
import { readAsk } from "../store/asks.ts";
import { outcomeName } from "../store/calls.ts";
import type { KeptConversation } from "../store/conversations.ts";
import type { Journal } from "../store/journal.ts";
import { hasShownWork, lastTryThatRan, nextTryOf } from "../store/tries.ts";

/** Each continues "An earlier try at this request". */
const ENDINGS: Partial<Record<OutcomeName, string>> = {
  interrupted: "was interrupted",
  cancelled: "was cancelled, and is now wanted after all",
  timed_out: "was interrupted by its time limit",
  limited: "was interrupted by a usage limit",
  blocked: "was denied a tool, which may be allowed now",
  check_failed: "failed its check",
  cut: "was cut off",
  out_of_turns: "ran out of turns",
};

const LOOK_FIRST = "Part of the work may be done. Check what is, and do not do that again.";

/** What a new try tells its agent. */
export interface TryWords {
  /** For the header, where the whole request is sent again. Empty if no earlier try reached an agent. */
  readonly lines: readonly string[];
  /** Stands in for the request in a conversation that has it already. */
  readonly carryOn?: string;
}

export function tryWords(journal: Journal, earlier: number, resumed?: KeptConversation): TryWords {
  const last = lastTryThatRan(journal, earlier);
  if (!last) return { lines: [] };
  const ending = ENDINGS[outcomeName(last.outcome)] ?? "failed";
  // A program names its conversation before it stores the prompt, so only the agent's work proves that it has that.
  if (resumed?.ask !== last.ask || !hasShownWork(journal, last.ask)) {
    return { lines: [`- An earlier try at this request ${ending}. ${LOOK_FIRST}`] };
  }
  const carryOn = `Your work on the last request ${ending}. ${LOOK_FIRST} ` +
    "Carry on from there, and then give your whole answer to that request.";
  return { lines: [], carryOn };
}

/** The refusal of a second try after the same call. Exact only under the write lock. */
export function repeatRefusal(journal: Journal, earlier: number | undefined): HailError | undefined {
  const next = earlier === undefined ? undefined : nextTryOf(journal, earlier);
  if (!next) return undefined;
  const where = next.task
    ? `as ${next.task}, so nothing more runs. See: hail status ${next.task}`
    : `in thread ${next.thread}, so nothing more runs. See: hail thread ${next.thread}`;
  return new HailError("refused", `${readAsk(journal, earlier!)?.task ?? "it"} was already retried ${where}`);
}
