// One turn's items as events. Each is stored under its item's id, so it may come both live and from the history.

import { filesOfItem, outputOfItem, toolOfItem } from "../../../agents/readers/codex_items.ts";
import { type Event, TURN_STOPPED } from "../../../base/event.ts";
import { listAt, stringAt, valueAt } from "../../../base/text/json.ts";
import { maskedExcerpt } from "../../../base/text/mask_secrets.ts";
import type { SessionReports } from "../../driver.ts";
import { cursorOf } from "./history.ts";
import { promptOfItem } from "./prompt_items.ts";

type TranscriptReports = Pick<SessionReports, "message" | "draft">;

function isSpeech(item: unknown): boolean {
  return valueAt(item, "type") === "agentMessage" || valueAt(item, "type") === "plan";
}

/** Whether an item of a turn that runs has yet to be completed. */
export function isOpenItem(item: unknown): boolean {
  return valueAt(item, "status") === "inProgress" ||
    (isSpeech(item) && valueAt(item, "completedAtMs") === null);
}

/** Reports a tool's start and, once it is complete, its end. That may be after its turn's. */
export function reportTool(reports: TranscriptReports, item: unknown, isComplete: boolean): void {
  const [id = "", [tool, input] = []] = [stringAt(item, "id"), toolOfItem(item)];
  if (tool === undefined) return;
  reports.message([{ kind: "tool_start", id, tool, text: JSON.stringify(input ?? {}) }], `start:${id}`);
  if (!isComplete) return;
  const status = valueAt(item, "status") ?? "completed";
  const isOk = status === "completed";
  const events: Event[] = [{ kind: "tool_end", id, tool, isOk, text: outputOfItem(item) }];
  for (const text of new Set(isOk ? filesOfItem(item) : [])) if (text) events.push({ kind: "file", text });
  // Ahead of the end, or the step would first show as failed.
  if (status === "declined") events.unshift({ kind: "denial", text: tool, id });
  reports.message(events, `end:${id}`);
}

function problemOf(turn: unknown): string | undefined {
  if (valueAt(turn, "status") === "completed") return undefined;
  if (valueAt(turn, "status") === "interrupted") return TURN_STOPPED;
  return `The model failed: ${maskedExcerpt(stringAt(turn, "error", "message") ?? "it gave no reason", 500)}`;
}

export class TurnTranscript {
  /** The messages that are the answer, unless more work or another prompt follows. */
  #held: { readonly id: string; readonly text: string; readonly isFinal: boolean }[] = [];
  /** What has come of each message that is streaming. A plan streams inside a message. */
  readonly #streaming = new Map<string, string>();
  readonly #started = new Set<string>();
  readonly #completed = new Set<string>();
  #hasPrompt = false;

  constructor(readonly id: string, readonly reports: TranscriptReports) {}

  #showDraft(): void {
    this.reports.draft(
      [...this.#held.map(({ text }) => text), ...this.#streaming.values()].filter(Boolean).join("\n\n"),
    );
  }

  #release(): void {
    for (const { id, text } of this.#held.splice(0)) {
      this.reports.message([{ kind: "text", text }], `text:${id}`);
    }
  }

  /** A message whose start was missed is not shown until it is whole. */
  stream(itemId: string, piece: string): void {
    if (!this.#streaming.has(itemId)) return;
    this.#streaming.set(itemId, this.#streaming.get(itemId) + piece);
    this.#showDraft();
  }

  /** For when Codex drops what was streaming, and asks its model again. */
  dropDraft(): void {
    this.#streaming.clear();
    this.#showDraft();
  }

  take(item: unknown, isComplete: boolean): void {
    const id = stringAt(item, "id") ?? "";
    if (this.#completed.has(id)) return;
    const isNew = !this.#started.has(id);
    this.#started.add(id);
    if (isComplete) this.#completed.add(id);
    const prompt = isComplete ? promptOfItem(item) : undefined;
    if (prompt) {
      this.#release();
      this.#streaming.clear();
      this.reports.message([{ ...prompt, joinsTurn: this.#hasPrompt || undefined }], `prompt:${id}`);
      this.#hasPrompt = true;
    } else if (isSpeech(item)) this.#takeSpeech(id, item, isComplete);
    else if (toolOfItem(item)) {
      if (isNew) this.#release();
      reportTool(this.reports, item, isComplete);
    }
    this.#showDraft();
  }

  #takeSpeech(id: string, item: unknown, isComplete: boolean): void {
    const text = stringAt(item, "text") ?? "";
    if (!isComplete) return void this.#streaming.set(id, text);
    this.#streaming.delete(id);
    if (text.trim() === "") return;
    const phase = valueAt(item, "type") === "plan" ? "final_answer" : valueAt(item, "phase");
    if (!this.#held.some(({ isFinal }) => isFinal)) this.#release();
    this.#held.push({ id, text, isFinal: phase === "final_answer" });
    if (phase === "commentary" && this.#held.length === 1) this.#release();
  }

  end(turn: unknown): void {
    // A subscription that began in the turn's last moment has only this summary of it.
    for (const item of listAt(turn, "items").filter(isSpeech)) this.take(item, true);
    const problem = problemOf(turn);
    if (problem !== undefined) {
      // Codex keeps nothing of a message that was cut short.
      for (const [id, text] of this.#streaming) if (text) this.#held.push({ id, text, isFinal: false });
      this.#release();
    }
    const text = problem ?? this.#held.map(({ text }) => text).join("\n\n");
    // A compaction is a turn in which nothing is said.
    const isSilent = text === "" && !this.#hasPrompt;
    this.reports.message(
      isSilent ? [] : [{ kind: "ending", text, isOk: problem === undefined }],
      cursorOf(turn),
    );
    this.reports.draft("");
  }
}
