import type { Event } from "../../base/event.ts";
import { type JsonObject, listAt, stringAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { Usage } from "../../base/usage.ts";
import type { Reading, Trace } from "./reader.ts";

const MAX_DENIED = 10;
const MAX_OPEN_TOOLS = 256;
/** Each costs a copy of all the text so far. */
const MAX_TAKEN_BACK = 100;

/** A tool's name or title as one short line. A title can be a whole command. */
export function toolLabel(title: string): string {
  return maskedExcerpt(title.slice(0, 2000), 80) || "a tool call";
}

/** The text of a tool's result, which is a string or a list of parts. */
export function textOfContent(result: unknown): string {
  return stringAt(result, "content") ??
    listAt(result, "content").flatMap((part) => stringAt(part, "text") ?? []).join("\n");
}

/** Turns one program's lines of JSON into neutral events, and keeps what they have shown so far. */
export abstract class EventFormat implements Trace {
  /** How the call has turned out, unless more events come. */
  result?: Reading;
  /** Set while the last event seen is the program's last. */
  isOver = false;
  /** Set while the program has answered, and stays only for work that it has left in the background. */
  isWaitingForOwnWork = false;
  /** Set when the program goes on retrying something that cannot succeed. */
  isHopeless = false;
  /** Whether the model has said or done anything. */
  hasWorked = false;
  conversationId?: string;
  usage: Usage = {};
  denied?: readonly string[];
  /** Text that every event holds. Other lines are not even parsed. */
  readonly marker: string = '"type"';
  /** Whether output without events is an answer, as from a script that leaves out the event flags. */
  readonly acceptsPlainText: boolean = true;
  /** The start of a line that may be of any size, and is of no use. */
  readonly skippable?: RegExp;
  readonly lingerMs?: number;
  /** The events that the reader has yet to take. */
  readonly events: Event[] = [];
  /** The tools that have started and not ended, by id, with the file that each will change. */
  readonly #openTools = new Map<string, { readonly tool: string; readonly file?: string }>();
  #saidLength = 0;
  #startsParagraph = false;
  #refusedRetries = 0;
  #takenBack = 0;

  /** Whether `event` shows that the output is an event stream. `isFirst`: no other text came before it. */
  abstract opens(event: JsonObject, isFirst: boolean): boolean;

  abstract take(event: JsonObject): void;

  /** For plain output, the words of a failure that the program put on stderr. */
  failureOnStderr?(stderr: string): string | undefined;

  /** For a program whose exit code tells more than its words. */
  failureOfExit?(code: number): Reading["failure"];

  /** For a program that tells of some denials only on stderr. */
  takeStderr?(stderr: string): void;

  /** Counts the tool as denied in the call's outcome, and marks no step. Returns whether it is new there. */
  protected countDenied(tool: string): boolean {
    const [known, label] = [this.denied ?? [], toolLabel(tool)];
    const isNew = known.length < MAX_DENIED && !known.includes(label);
    if (isNew) this.denied = [...known, label];
    return isNew;
  }

  protected noteDenied(tool: string): void {
    const [isNew, label] = [this.countDenied(tool), toolLabel(tool)];
    // Each step that is denied needs its event, but a program's closing list of denials only repeats them.
    const last = this.events.at(-1);
    const steps = [...this.#openTools.values(), ...last?.kind === "tool_end" && !last.isOk ? [last] : []];
    if (isNew || steps.some((step) => step.tool === tool)) this.events.push({ kind: "denial", text: label });
  }

  protected notePermissionRequest(tool: string, input: unknown): void {
    this.events.push({ kind: "permission", tool, text: JSON.stringify(input ?? {}) });
  }

  /** `file` is the one that the tool changes if it succeeds. A second start under one `id` is ignored. */
  protected startTool(id = "", tool = "tool", input: unknown, file?: string): void {
    if (this.#openTools.has(id)) return;
    this.#openTools.set(id, { tool, file });
    if (this.#openTools.size > MAX_OPEN_TOOLS) this.#openTools.delete(this.#openTools.keys().next().value!);
    this.events.push({ kind: "tool_start", id, tool, text: JSON.stringify(input ?? {}) });
  }

  /** The name of a tool that has started and not ended. */
  protected toolOf(id = ""): string {
    return this.#openTools.get(id)?.tool ?? "";
  }

  /** `files` are those that the program names only at the end. */
  protected endTool(id = "", isOk: boolean, output = "", files: readonly (string | undefined)[] = []): void {
    const { tool = "tool", file } = this.#openTools.get(id) ?? {};
    this.#openTools.delete(id);
    this.events.push({ kind: "tool_end", id, tool, isOk, text: output });
    for (const path of new Set(isOk ? [file, ...files] : [])) {
      if (path) this.events.push({ kind: "file", text: path });
    }
  }

  protected end(result: Reading): void {
    this.result = result;
    this.isOver = true;
  }

  /** For a program that starts another turn after what looked like its end. */
  protected carryOn(): void {
    this.result = undefined;
    this.isOver = this.isHopeless = false;
    this.#refusedRetries = 0;
  }

  /** One refused sign-in may be an expired token, which the program renews. A second will not pass by itself. */
  protected noteRefusedSignIn(text: string): void {
    if (++this.#refusedRetries < 2) return;
    this.end({ text, failure: "signed_out" });
    this.isHopeless = true;
  }

  protected startParagraph(): void {
    this.#startsParagraph = true;
  }

  protected get saidLength(): number {
    return this.#saidLength;
  }

  /** Takes back what was said since `saidLength` was `at`, for a message that the program asks for again. */
  protected takeBack(at: number): void {
    if (at >= this.#saidLength || ++this.#takenBack > MAX_TAKEN_BACK) return;
    this.#saidLength = at;
    this.#startsParagraph = true;
    this.events.push({ kind: "text", text: "", at });
  }

  /** Gives a text event, set off from the text before it if a paragraph was started. */
  protected say(text = ""): void {
    if (text === "") return;
    const gap = this.#saidLength > 0 && this.#startsParagraph ? "\n\n" : "";
    this.#saidLength += gap.length + text.length;
    this.hasWorked = true;
    this.#startsParagraph = false;
    this.events.push({ kind: "text", text: gap + text });
  }
}
