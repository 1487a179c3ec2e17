const MENTION = /\$([\w:-]{1,100})/g;
/** The line that opens and closes a block of context in a prompt. */
const FENCE = /^context-[0-9a-f]+$/;

/**
 * The names that follow a `$` in the prompt's context, and nowhere else in it. Codex takes each for an order to use the
 * skill of that name, although in a diff it is a variable.
 */
export function namesOnlyInContext(prompt: string): string[] {
  const [inside, outside] = [new Set<string>(), new Set<string>()];
  let fence: string | undefined;
  for (const line of prompt.includes("$") ? prompt.split("\n") : []) {
    if (line === fence) fence = undefined;
    else if (fence === undefined && FENCE.test(line)) fence = line;
    for (const [, name] of line.matchAll(MENTION)) (fence ? inside : outside).add(name!);
  }
  return [...inside.difference(outside)];
}
