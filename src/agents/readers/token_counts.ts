import { valueAt } from "../../text/json.ts";
import { sumOfKnown, type Usage } from "../usage.ts";

/** Usage as Gemini CLI, agy and goose write it. */
export function tokenCounts(counts: unknown): Usage {
  return {
    inputTokens: sumOfKnown(valueAt(counts, "input_tokens")),
    outputTokens: sumOfKnown(valueAt(counts, "output_tokens")),
  };
}
