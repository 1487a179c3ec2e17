import { EventFormat } from "./event_format.ts";

/** Turns the messages that a program has stored into events, for one that gives none while it works. */
export abstract class StoredMessages extends EventFormat {
  /** All the text of the events. */
  said = "";
  warning?: string;

  /** The background commands and subagents that it has not seen end, each with whether it expects their result. */
  protected readonly backgroundWork = new Map<string, boolean>();

  /** Whether it has answered ahead of a result. A command that has none to give, such as a server, is a warning. */
  get hasLeftWork(): boolean {
    return [...this.backgroundWork.values()].includes(true);
  }

  /** For after the last message. */
  protected noteLeftCommands(): void {
    const isLeft = this.backgroundWork.size > 0 && !this.hasLeftWork;
    this.warning = isLeft ? "left a command running in the background. It may not have finished" : undefined;
  }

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
