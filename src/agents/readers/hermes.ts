import type { Event } from "../../base/event.ts";
import { objectsIn } from "../../base/text/json.ts";
import type { Usage } from "../../base/usage.ts";
import { HermesMessages } from "./hermes_messages.ts";
import {
  BROKE_OFF,
  CUT_OFF,
  type Exit,
  failureKind,
  FILTERED,
  IN_A_LOOP,
  LEFT_WORK,
  OUT_OF_TURNS,
  type Reading,
  type RecordReader,
} from "./reader.ts";
import { TextReader } from "./text.ts";

const NOTICE =
  /^(?:session_id: ?[\w-]+|Warning: Unknown toolsets.*|↪ restored workspace dir: .*|\S+ \[[▰▱]+\].*)$/;
const DISPLAY_START = /^\s{0,16}(?:┌─|┊|⏱|↩ Background|\[subagent-\d)/;
/** What Hermes prints in place of an answer, with exit 0, when it gives up on a turn. */
const GAVE_UP =
  /^\s*(?:Model generated invalid tool call: .*|Stream repeatedly dropped mid tool-call .*|I apologize, but I encountered (?:an error while processing the model response|repeated errors): [^]*|Incomplete REASONING_SCRATCHPAD .*|Codex response remained incomplete .*)\s*$/;
const ONLY_CUT_OFF =
  /^(?:Response truncated due to output length limit\s*$|⚠️ \*\*Thinking Budget Exhausted)/;
const DECLINED =
  /^⚠️ +The model declined to respond[^\n]*\n\n(?:Model's explanation: ([^]*)\n\nTry rephrasing)?/;
const GUARDRAIL = /^I stopped retrying \S+ because it hit the tool-call guardrail/;
const TURN_LIMIT = /^⚠️ +Reached maximum iterations \(\d+\)\. Requesting summary\.\.\.\r?(?:\n|$)/;
const NO_SUMMARY = /^I reached the (?:iteration limit and|maximum iterations \(\d+\) but) couldn't/;
/** Hermes' word on a turn that ended badly: in place of the answer, or after what there is of it. */
const CLOSING_NOTE = /(?:^|\n\n)(⚠️ No reply: [^\n]{1,300})$/;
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

/** What the printed text amounts to, where Hermes exits 0. */
function readingOf(printed: string): Reading {
  const summary = printed.replace(TURN_LIMIT, "");
  const [, note = ""] = CLOSING_NOTE.exec(summary.slice(-EDGE_UNITS)) ?? [];
  const text = note ? summary.slice(0, -note.length).trimEnd() : summary;
  if (summary !== printed) return { text: NO_SUMMARY.test(text) ? "" : text, ...OUT_OF_TURNS };
  if (text === "(empty)" || note.includes("returned empty content")) return { text: "" };
  if (note.includes("recovered prior context")) return { text };
  if (/streaming stopped|interrupted mid-call/.test(note)) return { text, ...BROKE_OFF };
  if (/limit was reached|budget was exhausted/.test(note)) return { text, ...OUT_OF_TURNS };
  if (ONLY_CUT_OFF.test(text)) return { text: "", ...CUT_OFF };
  if (GUARDRAIL.test(text)) return { text, ...IN_A_LOOP };
  return note || GAVE_UP.test(text) ? { text: printed, failure: failureKind(printed) } : { text };
}

function sessionIn(stderr: string): string | undefined {
  return Array.from(stderr.matchAll(/^session_id: ?([\w-]+)\r?$/gm)).at(-1)?.[1];
}

export class HermesReader extends TextReader implements RecordReader {
  readonly record: RecordReader = this;
  readonly #steps: HermesMessages;

  /** `earlier` is what the resumed conversation had spent before this call. */
  constructor(earlier: Usage) {
    super();
    this.trace = this.#steps = new HermesMessages(earlier);
  }

  /** Hermes prints its answer in one go at the end, so nothing before that is worth showing. */
  override push(piece: string): void {
    this.output.append(piece);
  }

  wantedRecord(stderr: string): string | undefined {
    return sessionIn(stderr);
  }

  takeRecord(record: string): void {
    if (record !== "") this.#steps.takeAll([...objectsIn(record)]);
  }

  override takeEvents(): Event[] {
    return this.#steps.events.splice(0);
  }

  override get isPlainText(): boolean {
    return this.#steps.said === "";
  }

  override partial(): string {
    return this.#steps.said || readingOf(answerIn(this.output.text)).text;
  }

  override finish({ code, stderr }: Exit): Reading {
    this.#steps.conversationId = sessionIn(stderr);
    const text = answerIn(this.output.text);
    const declined = DECLINED.exec(text);
    if (code !== 0 && declined) return { text: declined[1] ?? "", ...FILTERED };
    if (code !== 0) return { text, failure: failureKind(text) };
    const last = readingOf(text);
    const earlier = this.#steps.earlierAnswers.filter((answer) => answer !== last.text);
    const reading = { ...last, text: [...new Set(earlier), last.text].filter(Boolean).join("\n\n") };
    if (reading.failure) return reading;
    if (this.#steps.finishReason === "length") return { ...reading, ...CUT_OFF };
    return this.#steps.hasLeftWork ? { ...reading, ...LEFT_WORK } : reading;
  }
}
