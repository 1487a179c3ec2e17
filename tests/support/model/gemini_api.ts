import { z } from "zod";
import { dataEvent } from "./server_sent_events.ts";
import type { WireFormat } from "./wire_format.ts";

const Part = z.object({
  text: z.string().optional(),
  functionResponse: z.object({ response: z.unknown() }).optional(),
});

const Body = z.object({
  contents: z.array(z.object({ role: z.enum(["user", "model"]), parts: z.array(Part) })).min(1),
  tools: z.array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) }))
    .default([]),
});

const PATH = /^\/v1beta\/models\/([\w.-]+):streamGenerateContent$/;
const STATUS_NAMES: Record<number, string> = { 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" };
const FINISH_REASONS = { cap: "MAX_TOKENS", refusal: "SAFETY" };

/** Google's Gemini API. */
export const geminiApi: WireFormat = {
  path: PATH,
  keyOf: (headers) => headers.get("x-goog-api-key") ?? undefined,
  parse(body, path) {
    const { contents, tools } = Body.parse(body);
    const partsFrom = (role: string) =>
      contents.filter((turn) => turn.role === role).flatMap(({ parts }) => parts);
    const textFrom = (role: string) => partsFrom(role).flatMap(({ text }) => text ?? []).join("\n");
    return {
      request: {
        api: "gemini",
        model: PATH.exec(path)![1],
        userText: textFrom("user"),
        assistantText: textFrom("model"),
        tools: tools.flatMap(({ functionDeclarations }) => functionDeclarations.map(({ name }) => name)),
        toolResults: partsFrom("user").flatMap(({ functionResponse }) =>
          functionResponse ? [JSON.stringify(functionResponse.response)] : []
        ),
      },
      async *streamText(deltas, { reasoning, endsBy } = {}) {
        if (reasoning !== undefined) yield chunk({ text: reasoning, thought: true });
        for await (const text of deltas) yield chunk({ text });
        if (endsBy !== "break") yield lastChunk({ text: "" }, FINISH_REASONS[endsBy!]);
      },
      streamToolCall: (
        { tool, input, said },
      ) => [...said ? [chunk({ text: said })] : [], lastChunk({ functionCall: { name: tool, args: input } })],
    };
  },
  errorBody: (code, message) => ({ error: { code, message, status: STATUS_NAMES[code] ?? "INTERNAL" } }),
};

function chunk(part: object): string {
  return dataEvent(JSON.stringify({ candidates: [{ content: { role: "model", parts: [part] } }] }));
}

function lastChunk(part: object, finishReason = "STOP"): string {
  return dataEvent(JSON.stringify({
    candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  }));
}
