import * as fc from "fast-check";
import { readerFor } from "../../src/agents/reader_for.ts";

export const PARSERS = [
  "text",
  "hermes",
  "claude",
  "codex",
  "gemini",
  "opencode",
  "copilot",
  "pi",
  "openclaw",
  "agy",
  "goose",
  "ollama",
  "json:answer",
] as const;

export const awkward = fc.constantFrom(
  ..."'\"\\$`!{}\n\r\t -%*\x01\x1b\x1e\x7f\x81\u2028",
  "$(id)",
  "{message}",
  "\n---\n",
  "$&",
  "ぁ",
);
export const messages = fc.array(fc.oneof(awkward, fc.string({ unit: "binary" })), {
  minLength: 8,
  maxLength: 60,
  size: "max",
})
  .map((parts) => parts.join("").replaceAll("\0", ""))
  .filter((message) => message.trim() !== "" && !message.startsWith("\ufeff"));

export function readAll(parser, pieces) {
  const reader = readerFor(parser);
  for (const piece of pieces) reader.push(piece);
  reader.isComplete();
  reader.partial();
  return reader.finish({ code: 1, stderr: "" });
}
