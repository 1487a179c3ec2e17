// How `attach` shows a live session.

import { signedStep, StepNews, type ToolStep } from "../../base/steps.ts";
import { indented } from "../../base/text/quoting.ts";
import { utcTime } from "../../base/text/times.ts";
import { entryOf } from "../../live/transcript.ts";
import type { StoredEvent } from "../../store/events.ts";
import type { Terminal } from "../terminal.ts";
import { BOLD, FAILURE } from "./styles.ts";
import { WorkView } from "./work_view.ts";

export interface SessionView {
  showEvent(event: StoredEvent): void;
  /** All of the message that is streaming. */
  showDraft(text: string): void;
  /** Makes way for a remark on stderr. The message that is streaming goes on after it. */
  pauseText(): void;
  /** Leaves the cursor at the start of a line. */
  endText(): void;
}

/** Writes the parts of a transcript. */
interface TranscriptWriter {
  /** `isStart` is false for the rest of a message that `endText` has not ended. */
  say(piece: string, isStart: boolean): void;
  pauseText(): void;
  endText(): void;
  /** `from` is absent for the person's. */
  prompt(text: string, from?: string): void;
  step(step: ToolStep): void;
  notice(text: string, isProblem: boolean): void;
}

/** As `tail` shows a call. */
function screenWriter(view: WorkView): TranscriptWriter {
  let isAfterText = false;
  const note = (show: () => void): void => {
    isAfterText = false;
    show();
  };
  return {
    say(piece, isStart) {
      view.say(isStart && isAfterText ? `\n\n${piece}` : piece);
      isAfterText = true;
    },
    pauseText: () => view.endText(),
    endText: () => view.endText(),
    prompt: (text, from) => note(() => view.showNote(`\n${from ? `${from} ` : ""}» ${indented(text)}`, BOLD)),
    step: (step) => note(() => view.showStep(step)),
    notice: (text, isProblem) =>
      note(() =>
        view.showNote(`${isProblem ? "✗" : "·"} ${indented(text)}`, isProblem ? FAILURE : undefined)
      ),
  };
}

/** All on stdout. With no styles to tell the speakers apart, only a first line starts at the margin. */
function pipeWriter(terminal: Terminal): TranscriptWriter {
  return {
    say: (piece, isStart) => terminal.stream(`${isStart ? "assistant: " : ""}${indented(piece)}`),
    pauseText() {},
    endText: () => terminal.endLine(),
    prompt: (text, from) => terminal.print(`${from ? `agent ${from}` : "user"}: ${indented(text)}`),
    step: (step) => terminal.print(signedStep(step)),
    notice: (text) => terminal.print(`notice: ${indented(text)}`),
  };
}

/** Shows each word once, though a message comes both as it streams and when it is finished. */
class TextView implements SessionView {
  readonly #steps: StepNews;
  /** What has been shown of the message that is streaming. */
  #draft = "";
  #isMidText = false;

  constructor(readonly writer: TranscriptWriter, folder: string) {
    this.#steps = new StepNews(folder);
  }

  showDraft(draft: string): void {
    // A finished message is stored without the white space around it.
    const text = draft.trim();
    if (text === "" || text === this.#draft) return;
    if (!text.startsWith(this.#draft)) {
      // Masking has changed what was shown, or else that message was given up at the step or prompt after it.
      if (this.#isMidText) return;
      this.#draft = "";
    }
    this.writer.say(text.slice(this.#draft.length), !this.#isMidText);
    [this.#draft, this.#isMidText] = [text, true];
  }

  pauseText(): void {
    this.writer.pauseText();
  }

  endText(): void {
    this.writer.endText();
    this.#isMidText = false;
  }

  showEvent(event: StoredEvent): void {
    const { role, text, from, ending } = entryOf(event);
    if (role === "assistant") {
      if (!text.startsWith(this.#draft)) {
        this.endText();
        this.#draft = "";
      }
      this.showDraft(text);
      this.#draft = "";
      return this.endText();
    }
    const step = this.#steps.take(event);
    if (ending) this.#draft = "";
    if (!step && !(text && (event.kind === "prompt" || ending || event.kind === "notice"))) return;
    this.endText();
    if (step) this.writer.step(step);
    else if (role === "user") this.writer.prompt(text, from);
    else this.writer.notice(text, ending === "problem");
  }
}

function jsonView(terminal: Terminal): SessionView {
  return {
    showEvent(event) {
      const { seq, ts, role, text, from, ending } = entryOf(event);
      terminal.printJson({ seq, date: utcTime(ts), role, text, from, ending });
    },
    showDraft() {},
    pauseText() {},
    endText() {},
  };
}

export async function openSessionView(
  terminal: Terminal,
  folder: string,
  asJson: boolean,
): Promise<SessionView> {
  if (asJson) return jsonView(terminal);
  const writer = terminal.isOutputTerminal
    ? screenWriter(await WorkView.open(terminal))
    : pipeWriter(terminal);
  return new TextView(writer, folder);
}
