import { threadWithSteps, type WorkEntry, workLines, workWords } from "../../calls/watching/thread_steps.ts";
import type { CliContext } from "../context.ts";
import { fenced, fullLines, markdownSection, markdownText, messageJson } from "../thread_views.ts";
import { EventJson } from "./event_json.ts";

/** A title holds the agent's words, so each mark in it is escaped. */
function workSection(entry: WorkEntry): string {
  const { title, body } = workWords(entry);
  return `### ${title.replace(/[\\`*_~[\]<>&#!$]|:(?=\/)/g, "\\$&")}${body && `\n\n${fenced(body)}`}`;
}

/** Prints a thread's messages, and after each ask all that its agent said and did. */
export function printSteps(
  { journal, terminal }: CliContext,
  thread: string,
  { json, markdown }: { readonly json?: boolean; readonly markdown?: boolean },
): void {
  let events: EventJson | undefined;
  if (markdown) terminal.print(markdownText(thread, []));
  for (const entry of threadWithSteps(journal(), thread)) {
    if (terminal.isOutputClosed) return;
    if (markdown) terminal.print(`\n${"event" in entry ? workSection(entry) : markdownSection(entry)}`);
    else if (!("event" in entry)) terminal.print(json ? messageJson(entry) : fullLines(entry));
    else if (!json) terminal.print(workLines(entry));
    else {
      if (events?.call !== entry.call) events = new EventJson(entry.call, false);
      terminal.printJson(events.of(entry.event));
    }
  }
}
