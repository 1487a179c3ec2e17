// What help and completion show of a command.

import type { CommandIndex, CommandSpec } from "../command_spec.ts";
import { longSpelling } from "../parse.ts";

export interface FlagTopic {
  /** The spelling with its dashes, as is `short`. */
  readonly name: string;
  readonly short?: string;
  /** What its value is called. A switch has none. */
  readonly value?: string;
  readonly brief: string;
}

export interface Topic {
  readonly name: string;
  /** With its parent's, such as `mission release`. */
  readonly fullName: string;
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

async function topicOf(name: string, command: CommandSpec, prefix = ""): Promise<Topic> {
  const { brief, description = `${brief}.`, footnote } = command;
  const synopsis = prefix + command.synopsis;
  const flags = Object.entries(command.flags ?? {}).flatMap(([key, { short, value, brief, isHidden }]) =>
    isHidden ? [] : { name: longSpelling(key), short: short && `-${short}`, value, brief }
  );
  const verbs: Topic[] = [];
  for (const [verb, load] of Object.entries(command.verbs ?? {})) {
    const loaded = await load();
    if (!loaded.isHidden) verbs.push(await topicOf(verb, loaded, `${name} `));
  }
  const usage = command.usage?.map((line) => `${prefix}${name} ${line}`) ??
    [flags.length > 0 ? `${synopsis} [flags]` : synopsis];
  const words = command.words?.names.flatMap(({ name, brief }) => brief ? { name, brief } : []) ?? [];
  return {
    name,
    fullName: prefix + name,
    synopsis,
    brief,
    description,
    usage,
    words,
    flags,
    verbs,
    footnote,
  };
}

/** The names of the commands that help shows, by group and in its order. */
export function groupsOf(commands: CommandIndex): [title: string, names: string[]][] {
  return [...Map.groupBy(commands.keys(), (name) => commands.get(name)!.group)].flatMap(([title, names]) =>
    title ? [[title, names] as [string, string[]]] : []
  );
}

/** Loads only that command. */
export async function findTopic(commands: CommandIndex, name = ""): Promise<Topic | undefined> {
  const entry = commands.get(name);
  return entry?.group ? await topicOf(name, await entry.load()) : undefined;
}

/** The commands that help shows, without loading their verbs. */
export async function listedCommands(commands: CommandIndex): Promise<(CommandSpec & { name: string })[]> {
  const names = groupsOf(commands).flatMap(([, names]) => names);
  return await Promise.all(names.map(async (name) => ({ ...await commands.get(name)!.load(), name })));
}
