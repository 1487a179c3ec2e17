// A question or a plan of an agent's own, as a decision.

import type { AgentQuestion } from "../agents/permissions.ts";
import { clip, excerpt } from "../base/text/characters.ts";
import { lexSpans, type Span } from "../base/text/markdown.ts";
import { plainText } from "../base/text/plain_text.ts";
import { type QuestionOutcome, withoutAnswer } from "../store/question_outcome.ts";
import type { Prompter } from "./approvals/approval_question.ts";
import type { HeldQuestion, QuestionDraft } from "./open_question.ts";
import { LIMITS } from "./request.ts";

export function optionLine({ label, description }: AgentQuestion["options"][number]): string {
  return description ? `${label}: ${description}` : label;
}

/** Several options as one answer, in the form that the agents' programs read. */
export function severalAsText(labels: readonly string[]): string {
  return labels.join(", ");
}

/** A model writes its question in Markdown, and every face shows a title as it is. */
function withoutBold(title: string): string {
  const words = (span: Span): string => span.kind === "strong" ? span.spans.map(words).join("") : span.raw;
  return title.replace(/.+/g, (line) => lexSpans(line).map(words).join(""));
}

export function questionDraft(
  question: AgentQuestion,
  { agent, thread, folder }: Pick<Prompter, "agent" | "thread" | "folder">,
): QuestionDraft {
  const { title, body, options, allowsSeveral = false } = question;
  const plainTitle = withoutBold(title);
  const shortTitle = excerpt(plainTitle, LIMITS.title);
  const fitsButtons = options.length <= LIMITS.choices &&
    options.every(({ label, description }) => !description && label.length <= LIMITS.label);
  const list = fitsButtons ? "" : options.map((option) => `- ${optionLine(option)}`).join("\n");
  const words = [shortTitle !== plainTitle && title, body].filter(Boolean).join("\n\n");
  const parts = [words, list, allowsSeveral && "For several, type them with commas."];
  const whole = parts.filter(Boolean).join("\n\n");
  const clipped = clip(whole, LIMITS.body);
  return {
    kind: "question",
    title: shortTitle,
    body: clipped,
    bodyListsChoices: (!fitsButtons && clipped === whole) || undefined,
    choices: options.slice(0, LIMITS.choices).map(({ label }, i) => ({
      id: String(i + 1),
      label: excerpt(plainText(label), LIMITS.label) || String(i + 1),
    })),
    // Options that are too many to be choices show only in the body's list.
    source: options.length <= LIMITS.choices
      ? { kind: "options", body: words, options, allowsSeveral }
      : undefined,
    allowsText: true,
    uploads: [],
    label: agent,
    thread,
    folder,
  };
}

/** The label that the person chose, or the words that they typed. Throws if they gave no answer. */
export function answerIn(
  outcome: QuestionOutcome,
  { options }: AgentQuestion,
  request: HeldQuestion["request"],
): string | undefined {
  if (outcome.status !== "answered") throw new Error(withoutAnswer(outcome, request));
  return outcome.choice === undefined ? outcome.text : options[outcome.choice]?.label;
}

/** Waits for `answerIn`. */
export async function answerTo(question: AgentQuestion, held: HeldQuestion): Promise<string | undefined> {
  return answerIn(await held.outcome.finally(held.release), question, held.request);
}
