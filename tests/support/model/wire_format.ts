/** One request from an agent, reduced to what a test asserts on. */
export interface ModelRequest {
  api: "messages" | "responses" | "chat" | "gemini";
  model: string;
  /** All user-role text in order, including context that the agent adds in that role. */
  userText: string;
  /** What the model said earlier, which only a resumed session holds. */
  assistantText: string;
  /** The tools on offer. A tool in a Codex namespace is listed as `<namespace>__<name>`. */
  tools: string[];
  toolResults: string[];
  /** The request as it was sent. The server adds it. */
  body?: string;
}

/** An answer. Each piece of an iterable is sent as it is produced, so a test can hold the stream open. */
export interface TextStep {
  text: string | AsyncIterable<string>;
  /** Thinking sent ahead of the answer, which must not be mistaken for it. */
  reasoning?: string;
  /** `cap`: the model stops at its limit on output. `break`: the stream ends without its closing events. */
  endsBy?: "cap" | "break" | "refusal";
  /** For the Responses API: what the message is to the model. */
  phase?: "commentary" | "final_answer";
  /** For Chat Completions: how full the model says that its context is. */
  inputTokens?: number;
}

/** A call to one of `ModelRequest.tools`. */
export interface ToolStep {
  tool: string;
  input: object;
  /** What the model says first, in the same message. */
  said?: string;
  phase?: TextStep["phase"];
}

/** An HTTP error. `body` replaces the API's usual error body. */
export interface ErrorStep {
  status: number;
  message: string;
  body?: object;
  headers?: Record<string, string>;
}

/** What the model does next. `hang` sends nothing until the server is disposed. */
export type Step = TextStep | ToolStep | ErrorStep | { hang: true };

/** A well-formed request, and the server-sent events that answer it. */
export interface Exchange {
  request: ModelRequest;
  streamText(deltas: AsyncIterable<string>, step?: Omit<TextStep, "text">): AsyncIterable<string>;
  streamToolCall(step: ToolStep): Iterable<string>;
  /** Present where the request wants one JSON body, as those of Hermes' cron jobs do. */
  wholeText?(text: string): object;
}

export interface WireFormat {
  path: RegExp;
  keyOf(headers: Headers): string | undefined;
  /** Throws if the body is not a request of this API. */
  parse(body: unknown, path: string): Exchange;
  errorBody(status: number, message: string): object;
}
