import { z } from "zod";

/** Message content as Anthropic's and OpenAI's APIs write it: a string, or parts of which some carry text. */
export const Content = z.union([
  z.string(),
  z.array(z.object({ type: z.string(), text: z.string().optional() })),
]);

export function textOf(content: z.infer<typeof Content>): string {
  return typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
}
