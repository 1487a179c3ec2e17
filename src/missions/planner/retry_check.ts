export type Attempt = { action: string; outcome?: string | null };

export type RetryAdvice = {
  status: "clear" | "repeating";
  required_action: "continue" | "change_approach";
  trailing_repeats: number;
  threshold: number;
  advisory: true;
};

function identityOf({ action, outcome }: Attempt): string {
  return JSON.stringify([action, outcome ?? ""].map((text) => text.trim().replace(/\s+/g, " ")));
}

/** Counts how many of the last attempts, which come oldest first, did the same thing with the same outcome. */
export function checkRetry(attempts: readonly Attempt[], threshold: number): RetryAdvice {
  const identities = attempts.map(identityOf);
  const lastOther = identities.findLastIndex((identity) => identity !== identities.at(-1));
  const trailing_repeats = identities.length - 1 - lastOther;
  const isRepeating = trailing_repeats >= threshold;
  return {
    status: isRepeating ? "repeating" : "clear",
    required_action: isRepeating ? "change_approach" : "continue",
    trailing_repeats,
    threshold,
    advisory: true,
  };
}
