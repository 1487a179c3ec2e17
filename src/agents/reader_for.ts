import type { ParserName } from "../config/preset.ts";
import { ClaudeEvents } from "./readers/claude.ts";
import { CodexEvents } from "./readers/codex.ts";
import { EventStreamReader } from "./readers/event_stream.ts";
import { HermesReader } from "./readers/hermes.ts";
import { agyReader, jsonKeyReader, openClawReader } from "./readers/json_document.ts";
import type { ReplyReader } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

export function readerFor(parser: ParserName): ReplyReader {
  switch (parser) {
    case "text":
      return new TextReader();
    case "hermes":
      return new HermesReader();
    case "claude":
      return new EventStreamReader(new ClaudeEvents());
    case "codex":
      return new EventStreamReader(new CodexEvents());
    case "openclaw":
      return openClawReader();
    case "agy":
      return agyReader();
    default:
      return jsonKeyReader(parser.slice("json:".length));
  }
}
