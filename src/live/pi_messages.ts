// Only the roles named here are ever kept, so the system prompt stays out even if an extension sends it.

import { clip } from "../base/text/characters.ts";
import { listAt, stringAt, valueAt } from "../base/text/json.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import type { Entry } from "./records.ts";

const TOOL_CHARACTERS = 2000;

/** An entry with its exact text, before it is stored. */
export type Piece = Pick<Entry, "role" | "text" | "ending">;

/** The words of a message, without its thinking, images and tool calls. */
export function wordsOf(message: unknown): string {
  return stringAt(message, "content") ??
    listAt(message, "content").flatMap((part) =>
      valueAt(part, "type") === "text" && stringAt(part, "text") || []
    ).join("\n");
}

function problemOf(message: unknown): string | undefined {
  switch (stringAt(message, "stopReason")) {
    case "aborted":
      return "The turn was stopped.";
    case "length":
      return "The answer reached the model's limit on output.";
    case "error":
      return `The model failed: ${
        maskedExcerpt(stringAt(message, "errorMessage") ?? "it gave no reason", 500)
      }`;
  }
}

function assistantPieces(message: unknown): Piece[] {
  const calls = listAt(message, "content").filter((part) => valueAt(part, "type") === "toolCall").map((
    call,
  ): Piece => ({
    role: "tool",
    text: `${stringAt(call, "name") ?? "tool"} ${JSON.stringify(valueAt(call, "arguments") ?? {})}`,
    ending: null,
  }));
  const [text, problem] = [wordsOf(message), problemOf(message)];
  const isLast = calls.length === 0 && !problem && valueAt(message, "stopReason") !== "toolUse";
  return [
    ...(text || isLast ? [{ role: "assistant", text, ending: isLast ? "reply" : null } as const] : []),
    ...calls,
    ...(problem ? [{ role: "notice", text: problem, ending: "problem" } as const] : []),
  ];
}

/** What a finished message adds to the transcript. */
export function piecesOf(message: unknown): Piece[] {
  switch (stringAt(message, "role")) {
    case "user":
      return [{ role: "user", text: wordsOf(message) || "(an image)", ending: null }];
    case "assistant":
      return assistantPieces(message);
    case "toolResult": {
      const heading = `${stringAt(message, "toolName") ?? "tool"} ${
        valueAt(message, "isError") === true ? "failed" : "gave"
      }:`;
      return [{ role: "tool", text: `${heading}\n${wordsOf(message)}`, ending: null }];
    }
    case "custom":
      return valueAt(message, "display") === true
        ? [{ role: "notice", text: wordsOf(message), ending: null }]
        : [];
    default:
      return [];
  }
}

/** How much of a piece a transcript keeps. */
export function clipped({ role }: Pick<Piece, "role">, text: string): string {
  return clip(text, role === "tool" || role === "notice" ? TOOL_CHARACTERS : 200_000);
}
