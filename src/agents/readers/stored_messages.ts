import { EventFormat } from "./event_format.ts";

/** Turns the messages that a program has stored into events, for one that gives none while it works. */
export abstract class StoredMessages extends EventFormat {
  /** All the text of the events. */
  said = "";

  opens(): boolean {
    return true;
  }

  /** One whole message of the model's. */
  protected sayMessage(message = ""): void {
    if (message.trim() === "") return;
    const text = this.said ? `\n\n${message}` : message;
    this.events.push({ kind: "text", text });
    this.said += text;
    this.hasWorked = true;
  }

  /** The answer may have been given as text already, and belongs after the steps that led to it. */
  protected takeBackAnswer(): void {
    this.events.push({ kind: "text", text: "", at: 0 });
  }
}
