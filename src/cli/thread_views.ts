// How the messages of a thread are shown: as lines, JSON, a tree of calls or Markdown.

import { changesText } from "../base/changes.ts";
import { outcomeWords } from "../base/outcome.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { indented } from "../base/text/quoting.ts";
import { duration, localTime, utcTime } from "../base/text/times.ts";
import type { MessageWithChanges } from "../store/changes.ts";
import type { Message } from "../store/messages.ts";
import type { CallNode } from "../store/thread_contents.ts";
import { jsonLine } from "./terminal.ts";

function heading({ ts, thread, hop, kind, sender, recipient }: Message): string {
  return `${localTime(ts)} ${thread} h${hop} ${kind} ${sender} → ${recipient || "-"}:`;
}

export function briefLine(message: Message): string {
  return `${heading(message)} ${excerpt(plainText(message.text.slice(0, 4000)), 140)}`;
}

export function fullLines(message: MessageWithChanges): string {
  const said = `${heading(message)} ${indented(message.text.trimEnd())}`;
  return [said, changesText(message.changes, Infinity)].filter(Boolean).join("\n");
}

export function messageJson(message: MessageWithChanges): string {
  const { id, ts, thread, hop, sender, recipient, kind, mode, text, changes } = message;
  const parties = { sender, recipient: recipient || undefined };
  return jsonLine({
    id,
    date: utcTime(ts),
    thread,
    hop,
    ...parties,
    kind,
    mode: mode || undefined,
    text,
    changes,
  });
}

function state({ message, end, outcome = "failed", isRunning }: CallNode, now: number): string {
  if (!end) return isRunning ? `running for ${duration(now - message.ts)}` : "no outcome";
  return `${outcomeWords(outcome)} ${outcome === "answered" ? "in" : "after"} ${
    duration(end.ts - message.ts)
  }`;
}

function nodeLine(node: CallNode, now: number): string {
  const { kind, sender, recipient, mode, text } = node.message;
  const brief = (limit: number): string => excerpt(plainText(text.slice(0, 2000)), limit);
  if (kind === "human") return `note: ${brief(70)}`;
  if (kind === "refused") return `${sender} → ${recipient} · refused: ${brief(120)}`;
  if (kind !== "ask") return `${sender} → ${recipient} · ${kind} · ${brief(70)}`;
  return `${sender} → ${recipient} · ${mode} · ${state(node, now)} · ${brief(50)}`;
}

function branchLines(nodes: readonly CallNode[], indent: string, now: number): string[] {
  return nodes.flatMap((node, i) => {
    const isLast = i === nodes.length - 1;
    return [
      `${indent}${isLast ? "└─" : "├─"} ${nodeLine(node, now)}`,
      ...branchLines(node.children, indent + (isLast ? "   " : "│  "), now),
    ];
  });
}

export function treeText(roots: readonly CallNode[], now: number): string {
  return roots.flatMap((root) => [nodeLine(root, now), ...branchLines(root.children, "", now)]).join("\n");
}

/** The text in a fence longer than any that it holds, so that no viewer takes it for markup. */
export function fenced(raw: string): string {
  const text = plainText(raw).replace(/\n$/, "");
  const runs: string[] = text.match(/`+/g) ?? [];
  const fence = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}text\n${text}\n${fence}`;
}

export function markdownSection(message: MessageWithChanges): string {
  const { ts, hop, sender, recipient, kind, mode, text, changes } = message;
  const changed = changesText(changes, Infinity);
  const title = kind === "human" ? "Note" : `\`${sender}\` → \`${recipient}\`: ${kind}`;
  const facts = [utcTime(ts), ...(kind === "ask" ? [`hop ${hop}`, mode] : [])];
  return `## ${title}\n\n${facts.join(" · ")}\n\n${fenced(text)}${changed && `\n\n${fenced(changed)}`}`;
}

export function markdownText(thread: string, messages: readonly MessageWithChanges[]): string {
  return [`# Thread \`${thread}\``, ...messages.map(markdownSection)].join("\n\n");
}
