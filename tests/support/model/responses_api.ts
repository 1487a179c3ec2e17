import { z } from "zod";
import { Content, textOf } from "./content.ts";
import { errorBody, keyOf } from "./openai.ts";
import { namedEvent } from "./server_sent_events.ts";
import type { TextStep, ToolStep, WireFormat } from "./wire_format.ts";

const Item = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message"),
    role: z.enum(["user", "assistant", "developer", "system"]),
    content: Content,
  }),
  z.object({ type: z.literal("function_call"), call_id: z.string(), name: z.string() }),
  // One that answers no call, as Codex sends for a goal, has a name instead.
  z.object({
    type: z.literal("function_call_output"),
    call_id: z.string().optional(),
    name: z.string().optional(),
    output: Content,
  }).refine(({ call_id, name }) => call_id ?? name),
  z.object({ type: z.literal("reasoning") }),
]);

const Tool = z.object({
  type: z.string(),
  name: z.string().optional(),
  tools: z.array(z.object({ name: z.string() })).optional(),
});

const Body = z.object({
  model: z.string().min(1),
  stream: z.literal(true),
  input: z.array(Item).min(1),
  tools: z.array(Tool).default([]),
});

interface ToolAddress {
  name: string;
  namespace?: string;
}

/** OpenAI's Responses API, which Codex speaks. */
export const responsesApi: WireFormat = {
  path: /^\/v1\/responses$/,
  keyOf,
  parse(body) {
    const { model, input, tools } = Body.parse(body);
    const addresses = new Map(tools.flatMap(addressesOf));
    const textFrom = (role: string) =>
      input.flatMap((item) => item.type === "message" && item.role === role ? textOf(item.content) : []).join(
        "\n",
      );
    return {
      request: {
        api: "responses",
        model,
        userText: textFrom("user"),
        assistantText: textFrom("assistant"),
        tools: [...addresses.keys()],
        toolResults: input.flatMap((item) => item.type === "function_call_output" ? textOf(item.output) : []),
      },
      streamText,
      streamToolCall: (step) => streamToolCall(addresses.get(step.tool) ?? { name: step.tool }, step),
    };
  },
  errorBody,
};

/** Flattens a namespace, so that a script names an MCP tool the same way for Codex as for Claude Code. */
function addressesOf({ type, name = type, tools }: z.infer<typeof Tool>): [string, ToolAddress][] {
  if (!tools) return [[name, { name }]];
  return tools.map((tool) => [`${name}__${tool.name}`, { namespace: name, name: tool.name }]);
}

async function* streamText(
  deltas: AsyncIterable<string>,
  { reasoning, endsBy, phase }: Partial<TextStep> = {},
) {
  const id = crypto.randomUUID();
  const output: object[] = [];
  yield created(id);
  if (reasoning !== undefined) {
    const summary = [{ type: "summary_text", text: reasoning }];
    const thought = { type: "reasoning", id: `rs_${id}`, summary };
    output.push(thought);
    yield* wholeItem(thought);
  }
  const message = { type: "message", id: `msg_${id}`, role: "assistant", phase };
  const output_index = output.length;
  yield namedEvent("response.output_item.added", { output_index, item: { ...message, content: [] } });
  let text = "";
  for await (const delta of deltas) {
    text += delta;
    yield namedEvent("response.output_text.delta", {
      item_id: message.id,
      output_index,
      content_index: 0,
      delta,
    });
  }
  if (endsBy === "break") return;
  const item = { ...message, content: [{ type: "output_text", text, annotations: [] }] };
  yield namedEvent("response.output_item.done", { output_index, item });
  yield endsBy ? incomplete(id, [...output, item], endsBy) : completed(id, [...output, item]);
}

function* streamToolCall(address: ToolAddress, { input, said, phase }: ToolStep) {
  const id = crypto.randomUUID();
  const call = {
    type: "function_call",
    id: `fc_${id}`,
    call_id: `call_${id}`,
    ...address,
    arguments: JSON.stringify(input),
  };
  yield created(id);
  const content = [{ type: "output_text", text: said, annotations: [] }];
  const output = [
    ...said ? [{ type: "message", id: `msg_${id}`, role: "assistant", content, phase }] : [],
    call,
  ];
  for (const [index, item] of output.entries()) yield* wholeItem(item, index);
  yield completed(id, output);
}

function* wholeItem(item: object, output_index = 0) {
  yield namedEvent("response.output_item.added", { output_index, item });
  yield namedEvent("response.output_item.done", { output_index, item });
}

function incomplete(id: string, output: object[], endsBy: TextStep["endsBy"]): string {
  const incomplete_details = { reason: endsBy === "cap" ? "max_output_tokens" : "content_filter" };
  return namedEvent("response.incomplete", {
    response: { id: `resp_${id}`, status: "incomplete", incomplete_details, output },
  });
}

function created(id: string): string {
  return namedEvent("response.created", { response: { id: `resp_${id}`, status: "in_progress" } });
}

function completed(id: string, output: object[]): string {
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return namedEvent("response.completed", {
    response: { id: `resp_${id}`, status: "completed", output, usage },
  });
}
