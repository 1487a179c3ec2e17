import { valueAt } from "../../base/text/json.ts";
import { sumOfKnown, type Usage } from "../../base/usage.ts";

/** Usage as Gemini CLI, agy and goose write it. */
export function tokenCounts(counts: unknown): Usage {
  return {
    inputTokens: sumOfKnown(valueAt(counts, "input_tokens")),
    outputTokens: sumOfKnown(valueAt(counts, "output_tokens")),
  };
}
