import { HailError } from "../base/errors.ts";
import { countCharacters, excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { Choice, QuestionOrigin, QuestionRequest } from "../store/question_request.ts";

export const LIMITS = { title: 200, body: 100_000, label: 80, choices: 25, attachments: 10 } as const;

function excess(what: string, text: string, limit: number, next: string): string | undefined {
  const length = countCharacters(text);
  return length > limit ? `${what} has ${length} characters, and may have ${limit}. ${next}` : undefined;
}

function choicesProblem({ choices, allowsText, kind }: QuestionRequest): string | undefined {
  if (choices.length > LIMITS.choices) {
    return `there are ${choices.length} choices. Give at most ${LIMITS.choices}.`;
  }
  if (kind === "question" && choices.length === 0 && !allowsText) {
    return "without free text, nobody could answer. Add a choice, or allow free text.";
  }
  for (const [i, { id, label }] of choices.entries()) {
    if (plainText(label).trim() === "") return `the choice "${id}" has no label. Write it as ${id}=Label.`;
    const start = excerpt(label, 30);
    const problem = excess(`the label "${start}"`, label, LIMITS.label, "Put the details in the message.");
    if (problem) return problem;
    const isRepeated = choices.findIndex((other) => other.id === id) < i;
    if (isRepeated) return `two choices have the id "${id}". Give each its own, as in a=${start}.`;
  }
}

function contentProblem(
  { title, body, attachments: { length: files } }: QuestionRequest,
): string | undefined {
  const text = title + body;
  if (plainText(text).trim() === "") return "there is nothing to send. Give a title or a message.";
  if (text.includes("\0")) return "the message holds a NUL byte, so it is not text. Attach it as a file.";
  const tooMany = `there are ${files} attachments. Give at most ${LIMITS.attachments}.`;
  return excess("the title", title, LIMITS.title, "Put the rest in the message.") ??
    excess("the message", body, LIMITS.body, "Attach the rest as a file.") ??
    (files > LIMITS.attachments ? tooMany : undefined);
}

/** Throws a `usage` error for a request that no messenger should be given. */
export function checkRequest(request: QuestionRequest): void {
  const problem = contentProblem(request) ?? choicesProblem(request);
  if (problem) throw new HailError("usage", problem);
}

export function headingOf({ title, body }: QuestionRequest): string {
  return title || excerpt(body, LIMITS.title);
}

/** As `claude on laptop in ~/shop`. */
export function originLine({ agent = "agent", host, cwd, workspace_label }: QuestionOrigin): string {
  const place = workspace_label ?? cwd;
  const words = [excerpt(agent, 60), host && `on ${excerpt(host, 60)}`, place && `in ${excerpt(place, 120)}`];
  return plainText(words.filter(Boolean).join(" "));
}

/** The choices that a text must list after the whole body. */
export function choicesToList(
  { choices, bodyListsChoices }: Pick<QuestionRequest, "choices" | "bodyListsChoices">,
): readonly Choice[] {
  return bodyListsChoices ? [] : choices;
}

/** The question as its thread shows it. */
export function threadText(request: QuestionRequest): string {
  const { title, body, attachments } = request;
  const labels = choicesToList(request).map(({ label }) => label).join(" | ");
  const files = attachments.map(({ filename }) => filename).join(" | ");
  return [title, body, labels && `Choices: ${labels}`, files && `Attached: ${files}`].filter(Boolean).join(
    "\n",
  );
}
