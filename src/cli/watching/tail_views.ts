// How `tail` shows the calls that it follows.

import type { StepNews } from "../../base/steps.ts";
import { excerpt } from "../../base/text/characters.ts";
import { orAbsent } from "../../base/text/json.ts";
import { sharedStart } from "../../base/text/masked_stream.ts";
import { CUT_NOTICE } from "../../calls/call_outputs.ts";
import type { CallListener, TimedEvent } from "../../calls/watching/follow_calls.ts";
import { STEPS_CUT_NOTICE } from "../../calls/watching/thread_steps.ts";
import type { WatchedCall, WatchedEnd } from "../../store/watched_calls.ts";
import type { Terminal } from "../terminal.ts";
import { callFields, EventJson } from "./event_json.ts";
import type { WorkView } from "./work_view.ts";

/** A text that may be taken back in part, on a screen that cannot take anything back. */
class GrowingText {
  #said = "";
  #shown = "";
  #isTakenBack = false;
  #new = "";

  change(text: string, at?: number): void {
    this.#said = (at === undefined ? this.#said : this.#said.slice(0, at)) + text;
    this.#isTakenBack ||= at !== undefined;
    this.#new += text;
  }

  /** What to write next. Masking can change text that was already shown, whose line then comes again. */
  takeUnshown(): string {
    const [said, shown, added] = [this.#said, this.#shown, this.#new];
    this.#new = "";
    if (this.#isTakenBack && shown.startsWith(said)) return "";
    const same = this.#isTakenBack ? sharedStart(shown, said) : undefined;
    [this.#shown, this.#isTakenBack] = [said, false];
    if (same === undefined) return added;
    return same === shown.length
      ? said.slice(same)
      : `\n${said.slice(shown.slice(0, same).lastIndexOf("\n") + 1)}`;
  }
}

/**
 * Shows the steps of all calls as they come, and the text of one call at a time, oldest first. Of a call that was made
 * inside another it shows only the steps, since its reply goes to that agent.
 */
export class TailView implements CallListener {
  readonly #steps = new Map<number, StepNews>();
  /** The calls whose text is not all shown. */
  readonly #speakers: { readonly call: WatchedCall; readonly text: GrowingText; hasEnded: boolean }[] = [];
  #speakerCount = 0;
  #lastSpeaker?: number;

  constructor(readonly view: WorkView, readonly warn: (message: string) => void) {}

  onStart(call: WatchedCall): void {
    this.#steps.set(call.ask, this.view.stepsIn(call.workingFolder));
    if (call.parent !== undefined && this.#steps.has(call.parent)) return;
    this.#speakers.push({ call, text: new GrowingText(), hasEnded: false });
    this.#speakerCount++;
  }

  onEvent({ ask, agent }: WatchedCall, event: TimedEvent): void {
    if (event.kind === "text") {
      this.#speakers.find(({ call }) => call.ask === ask)?.text.change(event.text, event.at);
      return this.#showText();
    }
    const step = this.#steps.get(ask)!.take(event);
    const isAlone = this.#speakerCount === 1 && this.#speakers[0]?.call.ask === ask;
    if (step) this.view.showStep(step, isAlone ? undefined : agent);
    if (event.kind === "prompt") this.view.showNote(`» told ${agent}: ${excerpt(event.text, 200)}`);
    if (event.kind === "notice") this.view.showNote(`» ${excerpt(event.text, 200)}`);
    if (event.kind === "cut") this.warn(event.text === "text" ? CUT_NOTICE : STEPS_CUT_NOTICE);
  }

  onEnd({ ask }: WatchedCall): void {
    const speaker = this.#speakers.find(({ call }) => call.ask === ask);
    if (speaker) speaker.hasEnded = true;
    this.#showText();
  }

  #showText(): void {
    for (let speaker; (speaker = this.#speakers[0]); this.#speakers.shift()) {
      const { call: { ask, agent }, hasEnded } = speaker;
      const text = speaker.text.takeUnshown();
      if (text !== "" && this.#lastSpeaker !== ask) {
        const gap = this.#lastSpeaker === undefined ? "" : "\n\n";
        if (this.#speakerCount > 1) this.view.print(`${gap}== ${agent}\n`);
        this.#lastSpeaker = ask;
      }
      this.view.say(text);
      if (!hasEnded) return;
      this.view.endText();
    }
  }
}

/** A line of JSON for each event, between one for its call's start and one for its end. */
export class TailJson implements CallListener {
  readonly #events = new Map<number, EventJson>();

  constructor(readonly terminal: Terminal, readonly showsUsage: boolean) {}

  onStart(call: WatchedCall): void {
    const { ask, thread, parent, folder, started } = call;
    this.#events.set(ask, new EventJson(call, this.showsUsage));
    this.terminal.printJson({ type: "call_start", ...callFields(call, started), thread, parent, folder });
  }

  onEvent({ ask }: WatchedCall, event: TimedEvent): void {
    const line = this.#events.get(ask)!.of(event);
    if (line) this.terminal.printJson(line);
  }

  onEnd(call: WatchedCall, { ts, outcome, reason, warnings }: WatchedEnd): void {
    const end = { outcome, error: reason || undefined, warnings: orAbsent(warnings) };
    this.terminal.printJson({ type: "call_end", ...callFields(call, ts), ...end });
  }
}
