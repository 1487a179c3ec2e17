import { log, select, text } from "@clack/prompts";
import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { headingOf, originLine } from "../../decisions/request.ts";
import type { Reaction } from "../../messengers/messenger.ts";
import type { Question } from "../../store/questions.ts";
import { answerTo } from "../prompts.ts";

export function pickQuestion(questions: readonly Question[]): Promise<string> {
  const options = questions.map(({ id, request }) => ({
    value: id,
    label: excerpt(plainText(headingOf(request)), 60),
    hint: originLine(request.origin),
  }));
  return answerTo(select({ message: "Which question?", options }));
}

export async function pickReaction({ request }: Question, signal: AbortSignal): Promise<Reaction> {
  const { title, body, attachments, choices, allowsText } = request;
  const lines = [title, body, ...attachments.map(({ path }) => `Attached: ${path}`)];
  log.message(plainText(lines.filter(Boolean).join("\n")));
  const picked = await answerTo(select<number | "type" | "decline">({
    message: "Your answer?",
    signal,
    options: [
      ...choices.map(({ label, style }, value) => ({
        value,
        label: plainText(label),
        hint: style === "danger" ? "destructive" : undefined,
      })),
      ...(allowsText ? [{ value: "type" as const, label: "Type an answer" }] : []),
      { value: "decline", label: plainText(request.declineLabel ?? "Decline") },
    ],
    // A second Enter, meant for the list before, must not approve anything.
    initialValue: allowsText ? "type" : "decline",
  }));
  if (picked === "decline") return { declines: true };
  if (picked !== "type") return { choice: picked };
  const validate = (value = ""): string | undefined =>
    value.trim() ? undefined : "Type something, or press Esc.";
  return { text: await answerTo(text({ message: "Type it", validate, signal })) };
}
