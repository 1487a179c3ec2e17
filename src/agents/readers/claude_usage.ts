import { isObject, type JsonObject, stringAt, valueAt } from "../../base/text/json.ts";
import { addUsage, growth, sumOfKnown, type Usage } from "../../base/usage.ts";

const MAX_MODELS = 100;
const MAX_OPEN_MESSAGES = 64;

function tokensOf(usage: unknown): Usage {
  const inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
  return {
    inputTokens: sumOfKnown(...inputs.map((key) => valueAt(usage, key))),
    outputTokens: sumOfKnown(valueAt(usage, "output_tokens")),
  };
}

/** The sum of a table of usage by model. */
function totalOf(models: unknown): Usage {
  const rows = isObject(models) ? Object.values(models).slice(0, MAX_MODELS) : [];
  const sum = (...keys: string[]): number | undefined =>
    sumOfKnown(...rows.flatMap((row) => keys.map((key) => valueAt(row, key))));
  return {
    inputTokens: sum("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"),
    outputTokens: sum("outputTokens"),
    cost: sum("costUSD"),
  };
}

/** What a call of Claude Code has spent: by its results, and by the messages since the last of them. */
export class ClaudeUsage {
  total: Usage = {};
  #byResults: Usage = {};
  /** The tokens that are already counted for each recent message. Its figures come several times, and grow. */
  readonly #counted = new Map<unknown, Usage>();
  #streamingId?: string;

  /** `earlier` is what the resumed conversation had spent before this call. */
  constructor(readonly earlier: Usage) {}

  take(event: JsonObject): void {
    if (event.type === "result") this.total = this.#byResults = this.#withResult(event);
    if (event.type === "assistant") this.#count(stringAt(event, "message", "id"), event.message);
    if (event.type !== "stream_event" || event.parent_tool_use_id) return;
    const type = valueAt(event, "event", "type");
    if (type === "message_delta") this.#count(this.#streamingId, event.event);
    if (type !== "message_start") return;
    this.#streamingId = stringAt(event, "event", "message", "id");
    this.#count(this.#streamingId, valueAt(event, "event", "message"));
  }

  #count(id: string | undefined, message: unknown): void {
    const [now, before] = [tokensOf(valueAt(message, "usage")), this.#counted.get(id) ?? {}];
    const more = (key: keyof Usage): number => Math.max(0, (now[key] ?? 0) - (before[key] ?? 0));
    const added = { inputTokens: more("inputTokens"), outputTokens: more("outputTokens") };
    if (id === undefined || added.inputTokens + added.outputTokens === 0) return;
    this.#counted.set(id, addUsage(before, added));
    if (this.#counted.size > MAX_OPEN_MESSAGES) this.#counted.delete(this.#counted.keys().next().value);
    this.total = addUsage(this.total, added);
  }

  #withResult(event: JsonObject): Usage {
    // Newer releases give each result's own share, with that of subagents and compaction.
    const share = totalOf(event.model_usage_since_last_result);
    if (share.cost !== undefined) return addUsage(this.#byResults, share);
    const tokens = addUsage(this.#byResults, tokensOf(event.usage));
    // The cost covers what `modelUsage` does: the whole conversation or, in older releases, this call.
    const covered = totalOf(event.modelUsage).outputTokens;
    const isForConversation = covered === undefined ||
      covered >= (this.earlier.outputTokens ?? 0) + (tokens.outputTokens ?? 0);
    const cost = growth(sumOfKnown(event.total_cost_usd), isForConversation ? this.earlier.cost : 0);
    const isShareEmpty = isObject(event.model_usage_since_last_result);
    return { ...tokens, cost: isShareEmpty ? tokens.cost ?? 0 : cost };
  }
}
