import type { Block, Row, TurnEnd } from "./claude.ts";

const MOST_ENTRIES = 1000;
const MOST_KEPT_UNITS = 8_000_000;
const MESSAGE_UNITS = 500_000;
const TOOL_UNITS = 100_000;
const DRAFT_UNITS = 100_000;
/** Claude Code sends no request over 4 MiB. */
export const BATCH_UNITS = 1_000_000;

export interface Said {
  readonly text: string;
  /** The id of a prompt that came through hail. */
  readonly request?: string;
  /** Claude Code has submitted it for something other than the person, such as a task's end or a schedule. */
  readonly isAutomatic?: boolean;
}

type Entry =
  | Said & { readonly type: "prompt"; readonly joinsTurn: boolean }
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "tool_use"; readonly id: string; readonly tool: string; readonly input: string }
  | {
    readonly type: "tool_result";
    readonly id: string;
    readonly tool: string;
    readonly text: string;
    readonly isOk: boolean;
  }
  | { readonly type: "compacted" }
  | { readonly type: "end"; readonly reason: TurnEnd["reason"]; readonly text: string };

type Kept = { readonly entry: Entry & { readonly cursor: number }; readonly units: number };

export function textOf(content: Block["content"] = ""): string {
  return typeof content === "string" ? content : content.flatMap(({ text }) => text ?? []).join("\n");
}

function startAndEnd(text: string): string {
  return text.length <= TOOL_UNITS
    ? text
    : `${text.slice(0, TOOL_UNITS / 2)}\n…\n${text.slice(-TOOL_UNITS / 2)}`;
}

function shortJson(input: unknown): string {
  const json = JSON.stringify(
    input ?? {},
    (_, value) => typeof value === "string" ? startAndEnd(value) : value,
  );
  return json.length > MESSAGE_UNITS ? "{}" : json;
}

/** The newest of what was said in one conversation since this program began. It stays here until it is shared. */
export class Conversation {
  /** The text that is streaming, and is in no entry yet. */
  draft = "";
  hasEnded = false;
  /** The cursor of the newest entry that was dropped for want of room. */
  droppedUpTo = 0;
  readonly #kept: Kept[] = [];
  #units = 0;
  #cursor = 0;

  /** `isNew` is for one that /clear has begun. */
  constructor(readonly id: string, readonly isNew = false) {}

  add(given: Entry): void {
    // A time, so that a cursor also grows over a reload of the mod, and a return to this conversation.
    const cursor = this.#cursor = Math.max(this.#cursor + 1, Date.now());
    const entry = { ...given, ..."text" in given && { text: given.text.slice(0, MESSAGE_UNITS) }, cursor };
    const units = JSON.stringify(entry).length;
    this.#kept.push({ entry, units });
    this.#units += units;
    while (this.#kept.length > MOST_ENTRIES || this.#units > MOST_KEPT_UNITS) {
      const dropped = this.#kept.shift()!;
      this.#units -= dropped.units;
      this.droppedUpTo = dropped.entry.cursor;
    }
  }

  stream(text: string): void {
    if (this.draft.length < DRAFT_UNITS) this.draft += text;
  }

  /** Takes a row of the model's, or of its tools'. */
  addBlocks({ message, origin }: Row): void {
    for (const { type, text, id = "", name = "", input, tool_use_id = "", ...result } of message.content) {
      if (type === "text" && text) {
        this.draft = "";
        this.add({ type, text });
      }
      if (type === "tool_use") this.add({ type, id, tool: name, input: shortJson(input) });
      if (type !== "tool_result") continue;
      const output = startAndEnd(textOf(result.content));
      this.add({ type, id: tool_use_id, tool: origin.tool ?? "", text: output, isOk: !result.is_error });
    }
  }

  /** The cursor before the turn that `cursor` lies in. The daemon reads a turn from its start. */
  turnStart(cursor: number): number {
    const start = this.#kept.findLast(({ entry }) =>
      entry.cursor <= cursor && entry.type === "prompt" && !entry.joinsTurn
    );
    return (start?.entry.cursor ?? 1) - 1;
  }

  /** As many of the entries after `cursor` as fit one request. */
  after(cursor: number): { entries: Kept["entry"][]; isAll: boolean } {
    const waiting = this.#kept.filter(({ entry }) => entry.cursor > cursor);
    let total = 0;
    const batch = waiting.filter(({ units }, i) => (total += units) <= BATCH_UNITS || i === 0);
    return { entries: batch.map(({ entry }) => entry), isAll: batch.length === waiting.length };
  }
}
