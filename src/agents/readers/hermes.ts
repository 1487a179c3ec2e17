import { type Exit, failureKind, type Reading } from "./reader.ts";
import { TextReader } from "./text.ts";

const NOTICE =
  /^(?:session_id: ?[\w-]+|Warning: Unknown toolsets.*|↪ restored workspace dir: .*|\S+ \[[▰▱]+\].*|)$/;
const DISPLAY_START = /^\s{0,16}(?:┌─|┊|⏱)/;
/** What Hermes prints in place of an answer, with exit 0, when it gives up on a turn. */
const GAVE_UP =
  /^\s*(?:Model generated invalid tool call: .*|Response truncated due to output length limit|Incomplete REASONING_SCRATCHPAD .*|Codex response remained incomplete .*)\s*$/;
const MAX_NOTICE_LINES = 20;

/** Notices stand before or after the answer. A line like them inside it is part of it. */
function withoutNotices(output: string): string {
  let text = output;
  for (let i = 0; i < MAX_NOTICE_LINES; i++) {
    const first = text.slice(0, text.indexOf("\n") + 1);
    const last = text.slice(text.lastIndexOf("\n") + 1);
    if (first !== "" && NOTICE.test(first.trim())) text = text.slice(first.length);
    else if (text !== "" && NOTICE.test(last.trim())) text = text.slice(0, -last.length - 1);
    else break;
  }
  return text;
}

/**
 * Up to 0.20, even quiet mode prints reasoning and diffs before the answer, in a box that it never closes.
 * Only their line ends tell them apart: CRLF, where the answer has LF.
 */
function withoutDisplay(text: string): string {
  if (!DISPLAY_START.test(text)) return text;
  const answerLineEnd = text.search(/[^\r]\n|[^\n]$/);
  return answerLineEnd < 0 ? "" : text.slice(text.lastIndexOf("\r\n", answerLineEnd) + 1);
}

function answerIn(output: string): string {
  // Where every line ends in CRLF, as on Windows, nothing marks the display and nothing may be dropped.
  const text = withoutNotices(output);
  return output.endsWith("\r\n") ? text : withoutNotices(withoutDisplay(text));
}

export class HermesReader extends TextReader {
  /** Hermes prints its answer in one go at the end, so nothing before that is worth showing. */
  override push(piece: string): string {
    super.push(piece);
    return "";
  }

  override partial(): string {
    return answerIn(this.output.text);
  }

  override finish({ code, stderr }: Exit): Reading {
    const sessionId = Array.from(stderr.matchAll(/^session_id: ?([\w-]+)\r?$/gm)).at(-1)?.[1];
    this.trace = { sessionId, usage: {} };
    const text = this.partial();
    return code === 0 && !GAVE_UP.test(text) ? { text } : { text, failure: failureKind(text) };
  }
}
