import type { Usage } from "../base/usage.ts";
import type { ParserName } from "../config/preset.ts";
import { AgyReader } from "./readers/agy.ts";
import { ClaudeEvents } from "./readers/claude.ts";
import { CodexEvents } from "./readers/codex.ts";
import { CopilotReader } from "./readers/copilot.ts";
import { EventStreamReader } from "./readers/event_stream.ts";
import { GeminiEvents } from "./readers/gemini.ts";
import { GooseReader } from "./readers/goose.ts";
import { HermesReader } from "./readers/hermes.ts";
import { jsonKeyReader } from "./readers/json_document.ts";
import { OllamaReader } from "./readers/ollama.ts";
import { OpenClawReader } from "./readers/openclaw.ts";
import { OpenCodeEvents } from "./readers/opencode.ts";
import { PiEvents } from "./readers/pi.ts";
import type { ReplyReader } from "./readers/reader.ts";
import { TextReader } from "./readers/text.ts";

type NamedParser = Exclude<ParserName, "acp" | `json:${string}`>;

const READERS: Readonly<Record<NamedParser, (earlier: Usage) => ReplyReader>> = {
  text: () => new TextReader(),
  hermes: (earlier) => new HermesReader(earlier),
  claude: (earlier) => new EventStreamReader(new ClaudeEvents(earlier)),
  codex: (earlier) => new EventStreamReader(new CodexEvents(earlier)),
  gemini: () => new EventStreamReader(new GeminiEvents()),
  opencode: () => new EventStreamReader(new OpenCodeEvents()),
  copilot: () => new CopilotReader(),
  pi: () => new EventStreamReader(new PiEvents()),
  openclaw: () => new OpenClawReader(),
  agy: () => new AgyReader(),
  goose: (earlier) => new GooseReader(earlier),
  ollama: () => new OllamaReader(),
};

/** Not for `acp`, which is always a dialogue. `earlier` is what the resumed conversation had spent before this call. */
export function readerFor(parser: ParserName, earlier: Usage = {}): ReplyReader {
  if (parser.startsWith("json:")) return jsonKeyReader(parser.slice("json:".length));
  return READERS[parser as NamedParser](earlier);
}
