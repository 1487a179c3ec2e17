import { type Exit, failureKind, type Reading } from "./reader.ts";
import { TextReader } from "./text.ts";

const NOTICE =
  /^(?:session_id: ?[\w-]+|Warning: Unknown toolsets.*|↪ restored workspace dir: .*|\S+ \[[▰▱]+\].*)$/;
const DISPLAY_START = /^\s{0,16}(?:┌─|┊|⏱)/;
/** What Hermes prints in place of an answer, with exit 0, when it gives up on a turn. */
const GAVE_UP =
  /^\s*(?:Model generated invalid tool call: .*|Response truncated due to output length limit|Incomplete REASONING_SCRATCHPAD .*|Codex response remained incomplete .*)\s*$/;
const MAX_NOTICE_LINES = 20;
/** How far from either end notices are looked for. */
const EDGE_UNITS = 64 * 1024;

/** How many of these outermost lines to drop: those up to the innermost notice. */
function noticeLines(lines: readonly string[]): number {
  let count = 0;
  for (const [i, line] of lines.slice(0, MAX_NOTICE_LINES).entries()) {
    // A patch's context line starts with a space, whatever follows it.
    if (NOTICE.test(line.trimEnd())) count = i + 1;
    else if (line.trim() !== "") break;
  }
  return count;
}

/** Notices stand before or after the answer. A line like them inside it is part of it. */
function withoutNotices(output: string): string {
  const linesOf = (text: string): string[] => text.split(/(?<=\n)/);
  const first = linesOf(output.slice(0, EDGE_UNITS));
  const text = output.slice(first.slice(0, noticeLines(first)).join("").length);
  const last = linesOf(text.slice(-EDGE_UNITS)).reverse();
  const count = noticeLines(last);
  // Hermes sets a closing notice off with an empty line.
  const gap = count > 0 && /^\r?\n$/.test(last[count] ?? "") ? 1 : 0;
  return text.slice(0, text.length - last.slice(0, count + gap).join("").length);
}

/**
 * Up to 0.20, even quiet mode prints reasoning and diffs before the answer, in a box that it never closes.
 * Only their line ends tell them apart: CRLF, where the answer has LF.
 */
function withoutDisplay(text: string): string {
  if (!DISPLAY_START.test(text)) return text;
  const answerLineEnd = text.search(/[^\r]\n|[^\n]$/);
  if (answerLineEnd < 0) return "";
  const displayEnd = text.lastIndexOf("\r\n", answerLineEnd);
  return displayEnd < 0 ? text : text.slice(displayEnd + 2);
}

function answerIn(output: string): string {
  // Where every line ends in CRLF, as on Windows, nothing marks the display and nothing may be dropped.
  const text = withoutNotices(output);
  const answer = output.endsWith("\r\n") ? text : withoutNotices(withoutDisplay(text));
  // The output's last line end is Hermes' own.
  return output.endsWith(answer) ? answer.replace(/\r?\n$/, "") : answer;
}

export class HermesReader extends TextReader {
  /** Hermes prints its answer in one go at the end, so nothing before that is worth showing. */
  override push(piece: string): void {
    this.output.append(piece);
  }

  override partial(): string {
    return answerIn(this.output.text);
  }

  override finish({ code, stderr }: Exit): Reading {
    const conversationId = Array.from(stderr.matchAll(/^session_id: ?([\w-]+)\r?$/gm)).at(-1)?.[1];
    this.trace = { conversationId, usage: {} };
    const text = this.partial();
    return code === 0 && !GAVE_UP.test(text) ? { text } : { text, failure: failureKind(text) };
  }
}
