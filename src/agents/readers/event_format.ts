import type { JsonObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { Usage } from "../../base/usage.ts";
import type { Reading, Trace } from "./reader.ts";

const MAX_DENIED = 10;

/** A tool's name or title as one short line. A title can be a whole command. */
export function toolLabel(title: string): string {
  return maskedExcerpt(title.slice(0, 2000), 80) || "a tool call";
}

/** One program's JSON events, and what they have shown so far. */
export abstract class EventFormat implements Trace {
  /** How the call has turned out, unless more events come. */
  result?: Reading;
  /** Set while the last event seen is the program's last. */
  isOver = false;
  /** Set when the program goes on retrying something that cannot succeed. */
  isHopeless = false;
  /** Whether the model has said or done anything. */
  hasWorked = false;
  sessionId?: string;
  usage: Usage = {};
  denied?: readonly string[];
  /** Text that every event holds. Other lines are not even parsed. */
  readonly marker: string = '"type"';
  /** Whether output without events is an answer, as from a script that leaves out the event flags. */
  readonly acceptsPlainText: boolean = true;
  /** The start of a line that may be of any size, and is of no use. */
  readonly skippable?: RegExp;
  #hasText = false;
  #startsParagraph = false;
  #refusedRetries = 0;

  /** Whether `event` shows that the output is an event stream. `isFirst`: no other text came before it. */
  abstract opens(event: JsonObject, isFirst: boolean): boolean;

  /** Takes an event, and returns the live text that it adds. */
  abstract take(event: JsonObject): string;

  /** For plain output, the words of a failure that the program put on stderr. */
  failureOnStderr?(stderr: string): string | undefined;

  /** For a program whose exit code tells more than its words. */
  failureOfExit?(code: number): Reading["failure"];

  /** For a program that tells of some denials only on stderr. */
  takeStderr?(stderr: string): void;

  protected noteDenied(tool: string): void {
    const known = this.denied ?? [];
    if (known.length < MAX_DENIED) this.denied = [...new Set([...known, toolLabel(tool)])];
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

  /** One refusal may be an expired token, which the program renews. A second will not pass by itself. */
  protected noteRefusedSignIn(text: string): void {
    if (++this.#refusedRetries < 2) return;
    this.end({ text, failure: "signed_out" });
    this.isHopeless = true;
  }

  protected startParagraph(): void {
    this.#startsParagraph = true;
  }

  /** `text` as live text, set off from what came before if a paragraph was started. */
  protected live(text: string): string {
    if (text === "") return "";
    const gap = this.#hasText && this.#startsParagraph ? "\n\n" : "";
    this.#hasText = this.hasWorked = true;
    this.#startsParagraph = false;
    return gap + text;
  }
}
