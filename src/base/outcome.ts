// How a call ended, in the words that every face shows.

/** Why a reply is not the whole work, although the agent's program did not fail. */
export type Shortfall = "blocked" | "cut" | "out_of_turns" | "check_failed";

/** What a face may need to know of why a reply is not ok, besides the words. */
export interface ProblemFacts {
  /** The levels of `--permissions` that would allow what was denied, the least first. */
  readonly unblockedBy?: readonly string[];
  /** The least of those that lets all of the work through. */
  readonly advisedLevel?: string;
  /** The words that name those flags and their setting, which a face with buttons leaves out. */
  readonly flagWords?: string;
  /** The agent's program reported an error, whose own words are the end of the reply. */
  readonly isInReply?: boolean;
}

/**
 * Only `answered` means that the work is done, and its reply whole. `cancelled` is somebody's wish, as with Ctrl-C.
 * `interrupted` is nobody's: the process that ran the call died, or its machine went down.
 */
export type OutcomeName =
  | "answered"
  | Shortfall
  | "failed"
  | "limited"
  | "timed_out"
  | "cancelled"
  | "interrupted";

/** The outcome as a person reads it, such as "timed out". */
export function outcomeWords(outcome: OutcomeName): string {
  return outcome.replaceAll("_", " ");
}
