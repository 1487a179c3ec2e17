import { HailError } from "../base/errors.ts";
import { countCharacters, excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import type { QuestionOrigin, QuestionRequest } from "../store/question_request.ts";

export const LIMITS = { title: 200, body: 100_000, label: 80, choices: 25, attachments: 10 } as const;

function checkLength(what: string, text: string, limit: number, next: string): void {
  const length = countCharacters(text);
  if (length > limit) {
    throw new HailError("usage", `${what} has ${length} characters, and may have ${limit}. ${next}`);
  }
}

function checkChoices({ choices, allowsText, kind }: QuestionRequest): void {
  if (choices.length > LIMITS.choices) {
    throw new HailError("usage", `there are ${choices.length} choices. Give at most ${LIMITS.choices}.`);
  }
  if (kind === "question" && choices.length === 0 && !allowsText) {
    throw new HailError("usage", "without free text, nobody could answer. Add a choice, or allow free text.");
  }
  for (const [i, { id, label }] of choices.entries()) {
    if (plainText(label).trim() === "") {
      throw new HailError("usage", `the choice "${id}" has no label. Write it as ${id}=Label.`);
    }
    checkLength(`the label "${excerpt(label, 30)}"`, label, LIMITS.label, "Put the details in the message.");
    if (choices.findIndex((other) => other.id === id) === i) continue;
    throw new HailError(
      "usage",
      `two choices have the id "${id}". Give each its own, as in a=${excerpt(label, 30)}.`,
    );
  }
}

/** Throws a `usage` error for a request that no messenger should be given. */
export function checkRequest(request: QuestionRequest): void {
  const { title, body, attachments } = request;
  if (plainText(title + body).trim() === "") {
    throw new HailError("usage", "there is nothing to send. Give a title or a message.");
  }
  if ((title + body).includes("\0")) {
    throw new HailError("usage", "the message holds a NUL byte, so it is not text. Attach it as a file.");
  }
  checkLength("the title", title, LIMITS.title, "Put the rest in the message.");
  checkLength("the message", body, LIMITS.body, "Attach the rest as a file.");
  if (attachments.length > LIMITS.attachments) {
    throw new HailError(
      "usage",
      `there are ${attachments.length} attachments. Give at most ${LIMITS.attachments}.`,
    );
  }
  checkChoices(request);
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

/** The question as its thread shows it. */
export function threadText({ title, body, choices, attachments }: QuestionRequest): string {
  const list = (name: string, items: string[]): string =>
    items.length > 0 ? `${name}: ${items.join(" | ")}` : "";
  return [
    title,
    body,
    list("Choices", choices.map(({ label }) => label)),
    list("Attached", attachments.map(({ filename }) => filename)),
  ]
    .filter(Boolean).join("\n");
}
