import { editedPath } from "../../../agents/readers/claude.ts";
import { type Event, TURN_STOPPED } from "../../../base/event.ts";
import { parseObject } from "../../../base/text/json.ts";
import type { ModEntry } from "./requests.ts";

const MOST_HELD_UNITS = 1_000_000;
const MOST_OPEN_EDITS = 256;
const NO_ANSWER: Readonly<Record<string, string>> = {
  aborted: TURN_STOPPED,
  refusal: "The model refused to answer.",
};
/** A tool's result once the person has pressed Esc at its dialog, or chosen No. */
const REJECTED = /^The user doesn't want to proceed/;

/** A background task's end reaches the model as a prompt in XML. */
function promptText(text: string): string {
  return text.startsWith("<task-notification>") && /<summary>([^<]*)<\/summary>/.exec(text)?.[1] || text;
}

/** Turns the mod's entries into events. It must be given a turn from its start. */
export class EntryReader {
  /** What the model has said last. Only the next entry shows whether that is the turn's answer. */
  #held = "";
  /** Whether a tool was rejected in the terminal in this turn. */
  #wasRejected = false;
  /** The file that each running tool will change. */
  readonly #edits = new Map<string, string>();

  /** All that the model has said, and that no event holds yet. */
  draft(streaming: string): string {
    return [this.#held, streaming].filter(Boolean).join("\n\n");
  }

  #release(): Event[] {
    const text = this.#held;
    this.#held = "";
    return text ? [{ kind: "text", text }] : [];
  }

  #ending({ reason, text }: Extract<ModEntry, { type: "end" }>): Event[] {
    const problem = Object.hasOwn(NO_ANSWER, reason) && NO_ANSWER[reason];
    if (problem) return [...this.#release(), { kind: "ending", text: problem, isOk: false }];
    // Claude Code gives an error as the model's last words, and as its answer only the last block of several.
    const words = this.#release()[0]?.text ?? text;
    const isOk = reason === "answer";
    // Claude Code reports the turn that a rejection ends as answered.
    if (isOk && !words && this.#wasRejected) return [{ kind: "ending", text: TURN_STOPPED, isOk: false }];
    return [{ kind: "ending", text: words || (isOk ? "" : "The turn failed."), isOk }];
  }

  eventsOf(entry: ModEntry): Event[] {
    switch (entry.type) {
      case "text":
        this.#held = this.draft(entry.text).slice(0, MOST_HELD_UNITS);
        return [];
      case "prompt": {
        const { text, request, joinsTurn, isAutomatic } = entry;
        this.#wasRejected &&= joinsTurn === true;
        const marks = {
          ...request && { request },
          ...joinsTurn && { joinsTurn },
          ...isAutomatic && { isAutomatic },
        };
        return [...this.#release(), { kind: "prompt", text: promptText(text), ...marks }];
      }
      case "tool_use": {
        const { id, tool, input } = entry;
        const path = editedPath(tool, parseObject(input));
        if (path && this.#edits.size < MOST_OPEN_EDITS) this.#edits.set(id, path);
        return [...this.#release(), { kind: "tool_start", id, tool, text: input }];
      }
      case "tool_result": {
        const { id, tool, text, isOk } = entry;
        const path = this.#edits.get(id);
        this.#edits.delete(id);
        this.#wasRejected ||= !isOk && REJECTED.test(text);
        const changed: Event[] = path && isOk ? [{ kind: "file", text: path }] : [];
        return [{ kind: "tool_end", id, tool, isOk, text }, ...changed];
      }
      case "compacted":
        return [...this.#release(), { kind: "notice", text: "The conversation was compacted." }];
      case "end":
        return this.#ending(entry);
    }
  }
}
