// How a question has ended, and the words for that.

import type { ErrorKind } from "../base/errors.ts";
import type { QuestionRequest } from "./question_request.ts";

/** Who answered. The names are those of the JSON output. */
export interface Answerer {
  readonly transport?: string;
  readonly user_id?: string;
  readonly username?: string;
}

export interface QuestionOutcome {
  /** Only a notice ends as `delivered`. `failed` means that the person was not reached, or could not be heard. */
  readonly status: "answered" | "timeout" | "canceled" | "failed" | "delivered";
  /** An index into the choices. */
  readonly choice?: number;
  /** A typed answer. */
  readonly text?: string;
  readonly by?: Answerer;
  readonly reason?: string;
}

/** The audit's name for the way that an answer came, as `telegram:42`. */
export function viaOf({ transport, user_id }: Answerer): string {
  return [transport === "cli" ? "terminal" : transport, user_id].filter(Boolean).join(":");
}

/** The label of the choice, or the typed text. */
export function answerText({ choice, text = "" }: QuestionOutcome, { choices }: QuestionRequest): string {
  return choice === undefined ? text : choices[choice]?.label ?? "";
}

/** Whether the person has said that they will not answer. A question that is withdrawn is canceled by nobody. */
export function isDeclined({ status, by }: QuestionOutcome): boolean {
  return status === "canceled" && by !== undefined;
}

/** How a question ended, for the person. */
export function outcomeLine(outcome: QuestionOutcome, request: QuestionRequest): string {
  const { status, by, reason = "" } = outcome;
  const who = by?.username ?? by?.user_id;
  const byWhom = who ? ` by ${who}` : "";
  if (status === "answered") return `Answered${byWhom}: ${answerText(outcome, request)}`;
  if (status === "timeout") return "Expired without an answer.";
  if (status === "canceled") return by ? `Declined${byWhom}.` : `Withdrawn: ${reason}`;
  return status === "failed" ? `Given up: ${reason}` : "Delivered.";
}

/** How a question ended, for an asker that got no answer. */
export function withoutAnswer(outcome: QuestionOutcome, request: QuestionRequest): string {
  return `${outcomeLine(outcome, request).replace(/\.?$/, ".")} This is not an approval.`;
}

/** What a caller should make of an outcome that is no answer. */
export function failureKind({ status, by }: QuestionOutcome): ErrorKind {
  if (status === "canceled") return by ? "refused" : "interrupted";
  return status === "timeout" ? "temporary" : "other";
}
