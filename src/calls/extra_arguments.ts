// The arguments that the person hands to an agent's program, past hail.

import { usageError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { type Agent, usesPresetCommand } from "../config/agent.ts";

/** Each flag with the words that follow it. */
function groupsOf(words: readonly string[]): string[][] {
  const groups: string[][] = [];
  for (const word of words) {
    if (word.startsWith("-") || groups.length === 0) groups.push([word]);
    else groups.at(-1)!.push(word);
  }
  return groups;
}

function unmatchedGroups(groups: readonly string[][], patterns: readonly string[] = []): string[][] {
  return groups.filter((group) => {
    const parts = group.length === 1 ? /^(--[\w-]+)=([^]*)$/.exec(group[0]!)?.slice(1) ?? group : group;
    // A flag with a space in it would match as a flag and its value.
    return parts.length > 2 || /\s/.test(parts[0]!) ||
      !patterns.some((pattern) => new RegExp(`^(?:${pattern})$`, "s").test(parts.join(" ")));
  });
}

/** The groups that the preset does not know to be harmless. Any other flag might open a read-only mode. */
function unsafeGroups({ preset }: Agent, groups: readonly string[][]): string[][] {
  return unmatchedGroups(groups, preset.advice.extraArguments);
}

/** The first flag among `words` that, with its value, matches none of the patterns. */
export function unmatchedFlag(words: readonly string[], patterns: readonly string[]): string | undefined {
  return unmatchedGroups(groupsOf(words), patterns)[0]?.[0]?.replace(/=[^]*/, "");
}

/**
 * The agent's own extra arguments, and then the call's. In a read-only mode, one of the agent's that might open it is
 * left out, with a remark, and one of the call's is a `usage` error.
 */
export function extraArgumentsOf(
  agent: Agent,
  given: readonly string[],
  isReadOnly: boolean,
): { readonly words: string[]; readonly remark?: string } {
  const { name, extraArguments: own = [] } = agent;
  if (given.length > 0 && !usesPresetCommand(agent)) {
    throw usageError(`hail does not put together the command of ${name}. Leave out --extra-args.`);
  }
  if (!isReadOnly) return { words: [...own, ...given] };
  const [refused] = unsafeGroups(agent, groupsOf(given));
  if (refused) {
    throw usageError(
      `hail cannot tell that "${excerpt(refused.join(" "), 60)}" keeps ${name} read-only. ` +
        "Leave it out of --extra-args, or use --mode action.",
    );
  }
  const groups = groupsOf(own);
  const dropped = unsafeGroups(agent, groups);
  const words = [...groups.filter((group) => !dropped.includes(group)).flat(), ...given];
  if (dropped.length === 0) return { words };
  const flags = dropped.map(([flag]) => flag).join(", ");
  return { words, remark: `this mode is read-only, so ${name} runs without ${flags} of its extra_args.` };
}
