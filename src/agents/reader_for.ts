import type { Usage } from "../base/usage.ts";
import type { ParserName } from "../config/preset.ts";
import { AgyReader } from "./readers/agy.ts";
import { ClaudeEvents } from "./readers/claude.ts";
import { CodexEvents } from "./readers/codex.ts";
import { EventStreamReader } from "./readers/event_stream.ts";
import { GeminiEvents } from "./readers/gemini.ts";
import { GooseReader } from "./readers/goose.ts";
import { HermesReader } from "./readers/hermes.ts";
import { jsonKeyReader } from "./readers/json_document.ts";
import { OllamaReader } from "./readers/ollama.ts";
import { openClawReader } from "./readers/openclaw.ts";
import { OpenCodeEvents } from "./readers/opencode.ts";
import { PiEvents } from "./readers/pi.ts";
import type { ReplyReader } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

/** `earlier` is what the resumed conversation had spent before this call. */
export function readerFor(parser: Exclude<ParserName, "acp">, earlier: Usage = {}): ReplyReader {
  switch (parser) {
    case "text":
      return new TextReader();
    case "hermes":
      return new HermesReader();
    case "claude":
      return new EventStreamReader(new ClaudeEvents(earlier));
    case "codex":
      return new EventStreamReader(new CodexEvents(earlier));
    case "gemini":
      return new EventStreamReader(new GeminiEvents());
    case "opencode":
      return new EventStreamReader(new OpenCodeEvents());
    case "pi":
      return new EventStreamReader(new PiEvents());
    case "openclaw":
      return openClawReader();
    case "agy":
      return new AgyReader();
    case "goose":
      return new GooseReader();
    case "ollama":
      return new OllamaReader();
    default:
      return jsonKeyReader(parser.slice("json:".length));
  }
}
