/** What a program says that it has spent. A missing figure is unknown, which is not zero. */
export interface Usage {
  /** Those read from or written to a cache included. */
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  /** US dollars. */
  readonly cost?: number;
}

/** The sum of the figures that are known, if any is. */
export function sumOfKnown(...figures: unknown[]): number | undefined {
  const known = figures.filter((figure): figure is number =>
    typeof figure === "number" && figure >= 0 && figure < 1e15
  );
  return known.length === 0 ? undefined : known.reduce((sum, figure) => sum + figure);
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: sumOfKnown(a.inputTokens, b.inputTokens),
    outputTokens: sumOfKnown(a.outputTokens, b.outputTokens),
    cost: sumOfKnown(a.cost, b.cost),
  };
}

/** One call's share of a conversation's running total. A total that has shrunk was started afresh. */
export function growth(total: number | undefined, earlier = 0): number | undefined {
  return total !== undefined && total >= earlier ? total - earlier : total;
}

/** For programs that work the cost out from a price list, and say 0 for a model that is not on it. */
export function listedCost(cost: unknown): number | undefined {
  return sumOfKnown(cost) || undefined;
}

/** A conversation that the agent's program keeps by itself. */
export interface Conversation {
  readonly id: string;
  /** By all its calls so far. Some programs report only this total. */
  readonly spent: Usage;
}
