// All that was said and done in a thread: its messages, and after each ask the work of its agent.

import { Steps, stepWords, type ToolStep } from "../../base/steps.ts";
import { parseObject } from "../../base/text/json.ts";
import { indented } from "../../base/text/quoting.ts";
import { type MessageWithChanges, withChanges } from "../../store/changes.ts";
import type { Journal } from "../../store/journal.ts";
import { threadMessages } from "../../store/thread_contents.ts";
import { endOfCall, type WatchedCall, watchedCalls } from "../../store/watched_calls.ts";
import { CallEvents, type TimedEvent } from "./follow_calls.ts";

export const STEPS_CUT_NOTICE = "the call made too many steps, and the rest were not stored.";
const TEXT_CUT_NOTICE = "the agent said too much, and of the rest only its reply was stored.";

export interface WorkEntry {
  readonly call: WatchedCall;
  readonly event: TimedEvent;
  /** The step that the event tells of, as it stood then. */
  readonly step?: ToolStep;
}

/** A call's events, with each stretch of text as one, and without a closing text that is its reply. */
function* workOf(journal: Journal, call: WatchedCall): Generator<WorkEntry> {
  const steps = new Steps(call.workingFolder);
  let said: { readonly ts: number; text: string } | undefined;
  function* takeText(reply = ""): Generator<WorkEntry> {
    const text = said?.text.replace(/^\n+/, "").trimEnd();
    if (said && text && text.trim() !== reply.trim()) {
      yield { call, event: { kind: "text", ts: said.ts, text } };
    }
    said = undefined;
  }
  // The text that an event has taken back is already gone from the journal, so the texts only need joining.
  for (const event of new CallEvents(journal, call.ask).read()) {
    if (event.kind === "text") (said ??= { ts: event.ts, text: "" }).text += event.text;
    else if (event.kind !== "usage") {
      yield* takeText();
      yield { call, event, step: steps.take(event) };
    }
  }
  yield* takeText(endOfCall(journal, call.ask)?.reply);
}

/** Each entry is read when it is asked for. Throws `not_found` for a thread without messages. */
export function* threadWithSteps(
  journal: Journal,
  thread: string,
): Generator<MessageWithChanges | WorkEntry> {
  const messages = threadMessages(journal, thread);
  const calls = new Map(watchedCalls(journal, { thread, from: 0 }).map((call) => [call.ask, call]));
  for (const message of messages) {
    yield withChanges(journal, message);
    const call = calls.get(message.id);
    if (call) yield* workOf(journal, call);
  }
}

/** A line for each value in `fields`, under its path, with each string as it was written. */
function fieldLines(fields: object, path = ""): string[] {
  return Object.entries(fields).flatMap(([key, value]: [string, unknown]) => {
    if (typeof value === "object" && value !== null) return fieldLines(value, `${path}${key}.`);
    const text = String(value);
    return `${path}${key}:${text.includes("\n") ? `\n${text.replace(/\n$/, "")}` : ` ${text}`}`;
  });
}

function inputText(json: string): string {
  const fields = parseObject(json);
  return fields ? fieldLines(fields).join("\n") : json;
}

/** The entry for a person or a model to read: a title of one line, and the text under it. */
export function workWords({ event, step }: WorkEntry): { title: string; body: string } {
  const { kind, text } = event;
  if (kind === "text") return { title: "said", body: text };
  if (kind === "prompt") return { title: "was told", body: text };
  if (kind === "cut") {
    return { title: `cut: ${text === "text" ? TEXT_CUT_NOTICE : STEPS_CUT_NOTICE}`, body: "" };
  }
  if (kind === "file") return { title: "changed", body: text };
  if (!step) return { title: kind, body: text };
  if (kind === "tool_start") return { title: `step: ${step.line}`, body: inputText(text) };
  if (kind === "permission") return { title: `asked permission: ${step.line}`, body: "" };
  if (kind === "denial") return { title: `denied: ${step.line}`, body: "" };
  return { title: `result: ${stepWords(step)}`, body: text.trimEnd() };
}

/** The same as lines that stand under their ask. Only a title is indented by two, so no text can pass for one. */
export function workLines(entry: WorkEntry): string {
  const { title, body } = workWords(entry);
  return `  ${title}${indented(body && `\n${body}`)}`;
}
