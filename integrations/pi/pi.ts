// The part of pi's extension API that is used here, so that checking the types needs no copy of pi.

import type { Fields } from "../common/fields.ts";

export interface Context {
  readonly mode: string;
  readonly cwd: string;
  /** Aborts with the current run. */
  readonly signal: AbortSignal | undefined;
  readonly sessionManager: {
    getSessionId(): string;
    getSessionName(): string | undefined;
    getEntries(): readonly Fields[];
  };
  readonly model: Fields | undefined;
  readonly modelRegistry: { hasConfiguredAuth(model: Fields): boolean };
  readonly ui: {
    notify(text: string, level: "info" | "warning"): void;
    setStatus(key: string, text: string | undefined): void;
    setWidget(key: string, lines: string[] | undefined): void;
    input(title: string, placeholder: string, options: { signal: AbortSignal }): Promise<string | undefined>;
    getEditorText(): string;
    setEditorText(text: string): void;
  };
  isIdle(): boolean;
  abort(): void;
}

export interface Input {
  readonly text: string;
  readonly images?: readonly Fields[];
  readonly source: string;
}

export interface ToolCall {
  readonly toolName: string;
  readonly input: Fields;
}

export interface Block {
  readonly block: true;
  readonly reason: string;
}

type Handler<Event, Result = void> = (event: Event, context: Context) => Result;

export interface Pi {
  on(name: "input", handler: Handler<Input, { action: "handled" } | undefined>): void;
  on(name: "tool_call", handler: Handler<ToolCall, Promise<Block | undefined> | undefined>): void;
  on(name: string, handler: Handler<Fields>): void;
  registerCommand(name: string, command: { description: string; handler: Handler<string> }): void;
  /** Returns at once, and reports no failure to its caller. */
  sendUserMessage(
    content: string | readonly Fields[],
    options: { deliverAs: "followUp" | "steer"; expandPromptTemplates?: boolean },
  ): void;
  /** `on` returns the function that unsubscribes. */
  readonly events: { on(channel: string, handler: (payload: unknown) => void): () => void };
}
