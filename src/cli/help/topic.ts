// What help and completion know of a command, whichever parser reads its flags.

import type { Catalog, CommandSpec } from "../catalog/command.ts";
import { COMMANDS, GROUPS } from "../catalog/commands.ts";
import { HUMAN_COMMANDS, HUMAN_EXIT_HELP } from "../human/catalog.ts";
import { COMMON_FLAGS, FLAG_SPECS } from "../human/flags.ts";
import { longSpelling } from "../known_flags.ts";

export interface FlagTopic {
  /** With its dashes, as is `short`. */
  readonly name: string;
  readonly short?: string;
  /** What its value is called. A switch has none. */
  readonly value?: string;
  readonly brief: string;
}

export interface Topic {
  readonly name: string;
  /** What follows `hail`, such as `mission release <lease>`. */
  readonly synopsis: string;
  readonly brief: string;
  readonly description: string;
  /** Whole command lines, without `hail`. */
  readonly usage: readonly string[];
  readonly words: readonly { readonly name: string; readonly brief: string }[];
  readonly flags: readonly FlagTopic[];
  readonly verbs: readonly Topic[];
  readonly footnote?: string;
}

function flagsOf({ buildParser }: CommandSpec): FlagTopic[] {
  const { flags = {}, aliases = {} } = buildParser().parameters;
  return Object.entries(flags).filter(([, flag]) => !flag.hidden).map(([key, flag]) => {
    const alias = Object.entries(aliases).find(([, target]) => target === key)?.[0];
    return {
      name: longSpelling(key),
      short: alias && `-${alias}`,
      value: flag.kind === "boolean" ? undefined : flag.placeholder,
      brief: "variadic" in flag ? `${flag.brief}. May be repeated` : flag.brief,
    };
  });
}

function wordsOf({ buildParser, docs }: CommandSpec): Topic["words"] {
  const { positional } = buildParser().parameters;
  // A list of words has parts, which the usage lines tell apart better.
  if (!positional || (positional.kind === "array" && docs.customUsage)) return [];
  const words = positional.kind === "array" ? [positional.parameter] : positional.parameters;
  return words.map(({ placeholder = "word", brief }) => ({ name: placeholder, brief }));
}

function humanVerbs(): Topic[] {
  return [...HUMAN_COMMANDS].flatMap(([name, { word, brief, flags = [], ownHelp }]) => {
    if (!brief) return [];
    const synopsis = ["human", name, word].filter(Boolean).join(" ");
    return {
      name,
      synopsis,
      brief,
      description: `${brief}.`,
      usage: [`${synopsis} [flags]`],
      words: [],
      flags: [...flags, ...COMMON_FLAGS].filter((flag) => flag !== "help").map((flag) => {
        const { short, value, help } = { ...FLAG_SPECS.get(flag)!, ...ownHelp?.[flag] };
        return { name: `--${flag}`, short: short && `-${short}`, value, brief: help };
      }),
      verbs: [],
      footnote: name === "ask" ? HUMAN_EXIT_HELP : undefined,
    };
  });
}

function humanTopic(): Topic {
  return {
    name: "human",
    synopsis: "human <command>",
    brief: "Ask the person, answer, or set that up",
    description: "Reach the person, on their phone or at a terminal.",
    usage: ["human <command> [flags]"],
    words: [],
    flags: [],
    verbs: humanVerbs(),
  };
}

async function topicOf(name: string, command: CommandSpec, prefix: string): Promise<Topic> {
  const { brief, fullDescription, customUsage } = command.docs;
  const flags = flagsOf(command);
  const synopsis = prefix + command.synopsis;
  const verbs: Catalog = await command.verbs?.() ?? {};
  return {
    name,
    synopsis,
    brief,
    description: fullDescription ?? `${brief}.`,
    usage: customUsage?.map((line) => `${prefix}${name} ${line}`) ??
      [flags.length > 0 ? `${synopsis} [flags]` : synopsis],
    words: wordsOf(command),
    flags,
    verbs: await Promise.all(
      Object.entries(verbs).map(([verb, command]) => topicOf(verb, command, `${name} `)),
    ),
  };
}

/** Every command, in the order of the overview. */
export function allTopics(): Promise<Topic[]> {
  const names = GROUPS.flatMap(([, names]) => names);
  return Promise.all(
    names.map((name) => name === "human" ? humanTopic() : topicOf(name, COMMANDS.get(name)!, "")),
  );
}
