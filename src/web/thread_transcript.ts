import { changesText } from "../base/changes.ts";
import { CHECK_STEP, type CheckReport, checkVerdict } from "../base/check.ts";
import { outcomeWords } from "../base/outcome.ts";
import { excerpt } from "../base/text/characters.ts";
import { orAbsent } from "../base/text/json.ts";
import { plainText } from "../base/text/plain_text.ts";
import { listedPath } from "../base/text/quoting.ts";
import { duration } from "../base/text/times.ts";
import { CallOutputs } from "../calls/call_outputs.ts";
import { NOTE_AUTHOR, PERSON } from "../config/names.ts";
import { threadText } from "../decisions/request.ts";
import { readAsk } from "../store/asks.ts";
import { hasPatch } from "../store/changes.ts";
import { countSteps, eventsBefore } from "../store/events.ts";
import type { Journal } from "../store/journal.ts";
import {
  masked,
  type Message,
  messageIdBefore,
  type MessageKind,
  messagesAfter,
  messagesBefore,
} from "../store/messages.ts";
import { questionsBehind } from "../store/questions.ts";
import { steerMessage } from "../store/steers.ts";
import { runningCalls } from "../store/thread_contents.ts";
import { callEndedBy, endOfCall, type WatchedEnd } from "../store/watched_calls.ts";
import { CallWork } from "./call_work.ts";
import { askFiles } from "./card_files.ts";
import { askedParts } from "./card_parts.ts";
import type { PageContext } from "./page_context.ts";
import { proseParts } from "./prose_parts.ts";
import type { PageLine } from "./talk_wire.ts";
import type { PageStep } from "./text_wire.ts";
import { threadState } from "./thread_state.ts";
import { outputParts } from "./tool_parts.ts";
import { shownText, type Transcript } from "./transcript.ts";

const MESSAGES_A_PAGE = 40;
/** The line by which the journal names a picture or a PDF of an ask. */
const ATTACHED = /\n\[context: (.{1,200}), (?:image|application)\/\w+, \d+ bytes\]$/gm;

const ROLES: Partial<Record<MessageKind, PageLine["role"]>> = {
  error: "error",
  refused: "error",
  unanswered: "notice",
};

/** The check is the call's last step, whose event has more of the output than its report. */
function checkStep(journal: Journal, call: number, check: CheckReport): PageStep {
  const { command, passed, seconds } = check;
  const output = eventsBefore(journal, { call }, Number.MAX_SAFE_INTEGER, 3)
    .findLast((event) => event.kind === "tool_end" && event.id === CHECK_STEP.id)?.text ?? check.output;
  return {
    line: plainText(`Check ${checkVerdict(check)} in ${duration(seconds)}: ${excerpt(command, 200)}`),
    state: passed ? "done" : "failed",
    parts: outputParts(output),
  };
}

function endingLine(journal: Journal, message: Message, call: number, end: WatchedEnd): PageLine {
  const { outcome, reply, warnings, changes, check } = end;
  const isAnswered = outcome === "answered";
  // A journal of format 7 has the reason only in the message. A check's output has a row of its own.
  const why = end.reason || message.text;
  const reason = check?.output ? why.replace(`\n${check.output}`, "") : why;
  const task = readAsk(journal, call)?.task;
  // Only a task can be retried, with buttons in place of the flags.
  const { unblockedBy, flagWords = "" } = task ? end.facts ?? {} : {};
  const files = changesText(changes && { ...changes, worktree: undefined }, Infinity, listedPath);
  return {
    seq: message.id,
    ts: message.ts,
    role: "assistant",
    who: isAnswered ? message.sender : `${message.sender} · ${outcomeWords(outcome)}`,
    parts: proseParts(shownText(reply ?? "")),
    ending: {
      call,
      task,
      reason: isAnswered ? undefined : shownText(reason.replace(flagWords, "")),
      unblockedBy,
      warnings: (warnings ?? []).map(shownText),
      steps: countSteps(journal, call) - (check ? 1 : 0),
      changes: plainText(files).split("\n").filter(Boolean).map((line) => line.trim().replace(/ {2,}/, "  ")),
      hasDiff: hasPatch(journal, call),
      check: check && checkStep(journal, call, check),
    },
  };
}

function messageLine(journal: Journal, message: Message): PageLine {
  const { id: seq, ts, sender, recipient, kind, mode } = message;
  const call = callEndedBy(journal, seq);
  const end = call !== undefined && endOfCall(journal, call);
  if (end && kind !== "refused") return endingLine(journal, message, call, end);
  const isPerson = sender === PERSON || sender === NOTE_AUTHOR;
  const name = isPerson ? "You" : sender;
  const labelled = kind === "reply" ? name : `${name} · ${kind === "human" ? "note" : kind}`;
  const who = kind === "ask" ? `${name} → ${recipient} · ${mode}` : labelled;
  const role = ROLES[kind] ?? (isPerson ? "user" : "assistant");
  const asked = kind === "question" &&
    questionsBehind(journal, message).find(({ request }) => masked(threadText(request)) === message.text);
  if (asked) return { seq, ts, role, who, parts: askedParts(asked.request) };
  const files = kind === "ask" ? orAbsent(askFiles(journal, seq, message.thread)) : undefined;
  const text = shownText(
    kind === "ask" ? message.text.replace(ATTACHED, files ? "" : "\nAttached: $1") : message.text,
  );
  return { seq, ts, role, who, files, ...role === "assistant" ? { parts: proseParts(text) } : { text } };
}

export function callWork(journal: Journal): CallWork {
  return new CallWork((id) => {
    const message = steerMessage(journal, id);
    return message && messageLine(journal, message);
  });
}

export function threadTranscript(context: PageContext, thread: string): Transcript {
  const { journal } = context;
  const outputs = new CallOutputs(journal, Infinity);
  const linesOf = (messages: Message[]): PageLine[] => messages.map((one) => messageLine(journal, one));
  let told = new Map<number, CallWork>();
  return {
    isReadable: () => true,
    state: () => ({ kind: "thread", state: threadState(context, thread) }),
    start: () => messageIdBefore(journal, thread, MESSAGES_A_PAGE),
    after(cursor, limit) {
      const lines = linesOf(messagesAfter(journal, thread, cursor, limit));
      return { lines, last: lines.at(-1)?.seq ?? cursor, isFull: lines.length === limit };
    },
    before(seq) {
      const lines = linesOf(messagesBefore(journal, thread, seq, MESSAGES_A_PAGE));
      return { lines, earlier: lines.length === MESSAGES_A_PAGE ? lines[0]!.seq : undefined };
    },
    progress() {
      const calls = runningCalls(journal, thread).map(({ ask }) => ask);
      told = new Map(calls.map((call) => [call, told.get(call) ?? callWork(journal)]));
      return outputs.read(calls).flatMap((output, i) => {
        const [call, items] = [calls[i]!, told.get(calls[i]!)!.news(output)];
        return items.length > 0 ? { kind: "work", call, items } : [];
      });
    },
  };
}
