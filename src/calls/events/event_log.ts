import type { FooterSplitter } from "../../agents/footer.ts";
import { cleanReply } from "../../agents/reply_in_progress.ts";
import type { Event } from "../../base/event.ts";
import { countBytes } from "../../base/text/characters.ts";
import { MaskedStream } from "../../base/text/masked_stream.ts";
import { type MaskedEvent, maskedEvent } from "../../store/events.ts";
import { maskedStep } from "./masked_step.ts";
import { Pacer } from "./pacer.ts";
import type { StoredEvents } from "./stored_events.ts";

const MIB = 1024 * 1024;

/** Text and steps are bounded apart, so that a flood of tool calls leaves room for what the agent says. */
const BOUNDS = { text: { count: 200_000, bytes: 4 * MIB }, steps: { count: 50_000, bytes: 64 * MIB } };

/**
 * How much is kept of each text of a step, until steps of its kind have used up `bytes`. An input is what the agent
 * wrote, such as a whole file, so output cannot crowd it out.
 */
const LONG_STEPS = {
  input: { units: 1_000_000, bytes: 32 * MIB },
  output: { units: 20_000, bytes: 16 * MIB },
};
const SHORT_STEP_UNITS = 400;

export interface EventLogHooks {
  /** Called soon after an event has come, to have the log saved. It must not throw. */
  readonly onDue?: () => void;
  /** Gets each event but text, masked, as it comes. */
  readonly onStep?: (event: MaskedEvent) => void;
  /** For a call that was taken over, whose output is read again from its start. */
  readonly stored?: Pick<StoredEvents, "newPartOf">;
}

/** One call's events on their way to the journal: masked, bounded, and kept until a batch has been written. */
export class EventLog {
  readonly #room = { text: { ...BOUNDS.text }, steps: { ...BOUNDS.steps } };
  readonly #longBytesLeft = { input: LONG_STEPS.input.bytes, output: LONG_STEPS.output.bytes };
  readonly #stream: MaskedStream;
  readonly #pacer?: Pacer;
  #unsaved: MaskedEvent[] = [];
  #textLength = 0;
  #hasNewText = false;
  /** All that was said, while the call has made no event for the journal. */
  #onlyText: string | undefined = "";
  /** Usage goes with the next batch, so that it causes no commit of its own. */
  #usage?: Event;
  #ending?: Event & { kind: "ending" };
  #savedEnding?: Event;

  constructor(splitFooter: FooterSplitter, private readonly hooks: EventLogHooks = {}) {
    if (hooks.stored) this.#onlyText = undefined;
    this.#pacer = hooks.onDue && new Pacer(hooks.onDue);
    this.#stream = new MaskedStream((tail, isStart) => cleanReply(tail, splitFooter, isStart).body);
  }

  add(event: Event): void {
    if (event.kind === "usage") return void (this.#usage = event);
    if (event.kind === "ending") return void (this.#ending = event);
    this.#pacer?.ask();
    if (event.kind !== "text") {
      this.#takeText();
      this.#addStep(event);
    } else if (this.#room.text.count >= 0) {
      if (event.at === 0) this.#stream.clear();
      this.#stream.push(event.text);
      this.#onlyText = this.#onlyText?.slice(0, event.at).concat(event.text);
      this.#hasNewText = true;
    }
  }

  #keep(event: Event): void {
    this.#onlyText = undefined;
    const { stored } = this.hooks;
    const news = stored ? stored.newPartOf(event) : event;
    if (news) this.#unsaved.push(news as MaskedEvent);
  }

  /** Marks the place, and takes no more of that kind. */
  #cut(kind: keyof typeof BOUNDS): void {
    this.#room[kind].count = -1;
    this.#keep({ kind: "cut", text: kind });
  }

  #addStep(event: Event): void {
    const room = this.#room.steps;
    if (room.count < 0) return;
    const kind = event.kind === "tool_end" ? "output" : "input";
    const step = maskedStep(event, this.#longBytesLeft[kind] > 0 ? LONG_STEPS[kind].units : SHORT_STEP_UNITS);
    const bytes = countBytes(step.text);
    this.#longBytesLeft[kind] -= bytes;
    room.bytes -= bytes;
    if (--room.count < 0 || room.bytes < 0) return this.#cut("steps");
    this.#keep(step);
    this.hooks.onStep?.(step);
  }

  #keepText(at: number, text: string): void {
    this.#keep({ kind: "text", text, ...at < this.#textLength && { at } });
    this.#textLength = at + text.length;
  }

  #takeText(): void {
    const [room, isWhole] = [this.#room.text, this.#ending?.isOk === true];
    const change = room.count >= 0 && (this.#hasNewText || isWhole) && this.#stream.takeChange(isWhole);
    this.#hasNewText = false;
    if (!change) return;
    const { at, text } = change;
    const bytes = countBytes(text);
    if (--room.count > 0 && bytes <= room.bytes) {
      room.bytes -= bytes;
      return this.#keepText(at, text);
    }
    // Only settled text stays, since no later event could take the start of a secret back.
    const fitting = new TextEncoder().encodeInto(text, new Uint8Array(room.bytes)).read;
    const end = Math.min(at + fitting, this.#stream.settledLength);
    this.#keepText(Math.min(at, end), text.slice(0, Math.max(0, end - at)));
    this.#cut("text");
  }

  #batch(): MaskedEvent[] {
    this.#takeText();
    if (this.#usage && this.#unsaved.length > 0) {
      this.#addStep(this.#usage);
      this.#usage = undefined;
    }
    return this.#unsaved;
  }

  /** Gives `write` the events that are new, perhaps none. If it throws, the next batch has them again. */
  save(write: (events: readonly MaskedEvent[]) => void): void {
    const batch = this.#batch();
    const ending = this.#ending;
    write(ending?.isOk && ending !== this.#savedEnding ? [...batch, maskedEvent(ending, Infinity)] : batch);
    this.#savedEnding = ending;
    this.#unsaved = [];
  }

  /** The events to store with the call's end. None for a call that said only `reply`, and has stored nothing yet. */
  lastBatch(reply: string): readonly MaskedEvent[] {
    this.#pacer?.stop();
    if (this.#onlyText?.trim() === reply.trim()) return [];
    if (this.#usage) this.#addStep(this.#usage);
    this.#usage = undefined;
    return this.#batch();
  }
}
