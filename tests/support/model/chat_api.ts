import { z } from "zod";
import { Content, textOf } from "./content.ts";
import { errorBody, keyOf } from "./openai.ts";
import { dataEvent } from "./server_sent_events.ts";
import type { TextStep, ToolStep, WireFormat } from "./wire_format.ts";

const Body = z.object({
  model: z.string().min(1),
  stream: z.boolean().default(false),
  messages: z.array(z.object({
    role: z.enum(["user", "assistant", "developer", "system", "tool"]),
    content: Content.nullish(),
  })).min(1),
  tools: z.array(z.object({ type: z.literal("function"), function: z.object({ name: z.string() }) }))
    .default([]),
});

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const FINISH_REASONS = { cap: "length", refusal: "content_filter" };

/** OpenAI's Chat Completions API, which Hermes, OpenClaw, OpenCode and pi speak. */
export const chatApi: WireFormat = {
  path: /^\/v1\/chat\/completions$/,
  keyOf,
  parse(body) {
    const { model, stream, messages, tools } = Body.parse(body);
    const textsFrom = (role: string) =>
      messages.filter((message) => message.role === role).map(({ content }) => textOf(content ?? ""));
    return {
      request: {
        api: "chat",
        model,
        userText: textsFrom("user").join("\n"),
        assistantText: textsFrom("assistant").join("\n"),
        tools: tools.map((tool) => tool.function.name),
        toolResults: textsFrom("tool"),
      },
      streamText: (deltas, step) => streamText(completion(model), deltas, step),
      streamToolCall: (step) => streamToolCall(completion(model), step),
      wholeText: stream ? undefined : (content) => wholeText(completion(model), content),
    };
  },
  errorBody,
};

async function* streamText(
  completion: object,
  deltas: AsyncIterable<string>,
  { reasoning, endsBy, inputTokens }: Partial<TextStep> = {},
) {
  yield chunk(completion, { role: "assistant", content: "" });
  if (reasoning !== undefined) yield chunk(completion, { reasoning_content: reasoning });
  for await (const content of deltas) yield chunk(completion, { content });
  if (endsBy !== "break") yield* finish(completion, FINISH_REASONS[endsBy!] ?? "stop", inputTokens);
}

function wholeText(completion: object, content: string): object {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  return { ...completion, object: "chat.completion", choices, usage: USAGE };
}

function* streamToolCall(completion: object, { tool, input, said }: ToolStep) {
  if (said) yield chunk(completion, { role: "assistant", content: said });
  const call = { name: tool, arguments: JSON.stringify(input) };
  yield chunk(completion, {
    role: "assistant",
    tool_calls: [{ index: 0, id: `call_${crypto.randomUUID()}`, type: "function", function: call }],
  });
  yield* finish(completion, "tool_calls");
}

function completion(model: string): object {
  return { id: `chatcmpl-${crypto.randomUUID()}`, object: "chat.completion.chunk", created: 0, model };
}

function chunk(completion: object, delta: object, finishReason: string | null = null): string {
  const choices = [{ index: 0, delta, finish_reason: finishReason }];
  return dataEvent(JSON.stringify({ ...completion, choices }));
}

function* finish(completion: object, reason: string, prompt_tokens = USAGE.prompt_tokens) {
  const usage = { ...USAGE, prompt_tokens, total_tokens: prompt_tokens + USAGE.completion_tokens };
  yield chunk(completion, {}, reason);
  yield dataEvent(JSON.stringify({ ...completion, choices: [], usage }));
  yield dataEvent("[DONE]");
}
