import { z } from "zod";
import { Content, textOf } from "./content.ts";
import { namedEvent } from "./server_sent_events.ts";
import type { TextStep, ToolStep, WireFormat } from "./wire_format.ts";

const Block = z.object({ type: z.string(), text: z.string().optional(), content: Content.optional() });

const Body = z.object({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  stream: z.boolean().optional(),
  messages: z.array(z.object({
    role: z.enum(["user", "assistant", "system"]),
    content: z.union([z.string(), z.array(Block)]),
  })).min(1),
  tools: z.array(z.object({ name: z.string() })).default([]),
});

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** Anthropic's Messages API, which Claude Code speaks. */
export const messagesApi: WireFormat = {
  path: /^\/v1\/messages$/,
  // A subscription's token comes as a bearer token.
  keyOf: (headers) => headers.get("x-api-key") ?? headers.get("authorization")?.match(/^Bearer (.+)$/)?.[1],
  parse(body) {
    const { model, messages, tools, stream } = Body.parse(body);
    const contentFrom = (from: string) =>
      messages.filter(({ role }) => role === from).map(({ content }) => content);
    const userContent = contentFrom("user");
    return {
      request: {
        api: "messages",
        model,
        userText: userContent.map(textOf).filter(Boolean).join("\n"),
        assistantText: contentFrom("assistant").map(textOf).join("\n"),
        tools: tools.map(({ name }) => name),
        toolResults: userContent
          .flatMap((content) => typeof content === "string" ? [] : content)
          .filter(({ type }) => type === "tool_result")
          .map(({ content }) => textOf(content ?? "")),
      },
      streamText: (deltas, step) => streamText(model, deltas, step),
      streamToolCall: (step) => streamToolCall(model, step),
      // Claude Code asks so once a stream has broken and its retries are used up.
      wholeText: stream ? undefined : (text) => ({
        ...emptyMessage(model),
        content: [{ type: "text", text }],
        stop_reason: "end_turn",
      }),
    };
  },
  errorBody(status, message) {
    const type = ERROR_TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
    return { type: "error", error: { type, message } };
  },
};

async function* streamText(
  model: string,
  deltas: AsyncIterable<string>,
  { reasoning, endsBy }: Partial<TextStep> = {},
) {
  yield messageStart(model);
  let index = 0;
  if (reasoning !== undefined) {
    yield blockStart(index, { type: "thinking", thinking: "", signature: "" });
    yield blockDelta(index, { type: "thinking_delta", thinking: reasoning });
    yield blockDelta(index, { type: "signature_delta", signature: "made-up" });
    yield blockStop(index++);
  }
  yield blockStart(index, { type: "text", text: "" });
  for await (const text of deltas) yield blockDelta(index, { type: "text_delta", text });
  if (endsBy === "break") return;
  yield blockStop(index);
  yield* messageEnd(endsBy === "cap" ? "max_tokens" : endsBy === "refusal" ? "refusal" : "end_turn");
}

function* streamToolCall(model: string, { tool, input, said }: ToolStep) {
  yield messageStart(model);
  const index = said ? 1 : 0;
  if (said) {
    yield blockStart(0, { type: "text", text: "" });
    yield blockDelta(0, { type: "text_delta", text: said });
    yield blockStop(0);
  }
  yield blockStart(index, { type: "tool_use", id: `toolu_${crypto.randomUUID()}`, name: tool, input: {} });
  yield blockDelta(index, { type: "input_json_delta", partial_json: JSON.stringify(input) });
  yield blockStop(index);
  yield* messageEnd("tool_use");
}

function emptyMessage(model: string) {
  return {
    id: `msg_${crypto.randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { input_tokens: 10, output_tokens: 1 },
  };
}

function messageStart(model: string): string {
  return namedEvent("message_start", { message: emptyMessage(model) });
}

function blockStart(index: number, block: object): string {
  return namedEvent("content_block_start", { index, content_block: block });
}

function blockDelta(index: number, delta: object): string {
  return namedEvent("content_block_delta", { index, delta });
}

function blockStop(index: number): string {
  return namedEvent("content_block_stop", { index });
}

function* messageEnd(stopReason: string) {
  yield namedEvent("message_delta", {
    delta: { stop_reason: stopReason, stop_sequence: null },
    usage: { output_tokens: 5 },
  });
  yield namedEvent("message_stop");
}
