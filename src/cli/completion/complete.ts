import { defineCommand } from "../command.ts";
import type { CliContext } from "../context.ts";
import { findTopic, listedCommands, type Topic } from "../help/topic.ts";
import { type Candidate, valuesFor } from "./values.ts";

/** A shell puts the word on the command line, so it must need no quoting. */
const SAFE_WORD = /^[\w.:@/=,+-]+$/;

function named(topics: readonly Pick<Topic, "name" | "brief">[]): Candidate[] {
  return topics.map(({ name, brief }) => ({ word: name, brief }));
}

function prefixed(prefix: string, candidates: readonly Candidate[]): Candidate[] {
  return candidates.map(({ word, brief }) => ({ word: prefix + word, brief }));
}

async function flagValues(placeholder: string, current: string, cli: CliContext): Promise<Candidate[]> {
  if (placeholder !== "agents") return await valuesFor(placeholder, cli);
  return prefixed(current.slice(0, current.lastIndexOf(",") + 1), await valuesFor("agent", cli));
}

async function within(
  topic: Topic,
  before: string[],
  current: string,
  cli: CliContext,
): Promise<Candidate[]> {
  const verb = topic.verbs.find(({ name }) => name === before[0]);
  if (verb) return await within(verb, before.slice(1), current, cli);
  if (before.includes("--")) return [];

  const valueOf = (spelling: string | undefined): string | undefined =>
    topic.flags.find(({ name, short }) => spelling && (name === spelling || short === spelling))?.value;
  const awaited = valueOf(before.at(-1));
  if (awaited) return await flagValues(awaited, current, cli);
  const [, flag, attached = ""] = /^(--[\w-]+)=(.*)$/.exec(current) ?? [];
  if (flag) return prefixed(`${flag}=`, await flagValues(valueOf(flag) ?? "", attached, cli));
  if (current.startsWith("-")) {
    return [...topic.flags.map(({ name, brief }) => ({ word: name, brief })), { word: "--help" }];
  }

  const position = before.filter((word, at) => !word.startsWith("-") && !valueOf(before[at - 1])).length;
  if (position === 0 && topic.verbs.length > 0) return named(topic.verbs);
  const placeholder = topic.synopsis.match(/(?<=[<[])[\w|-]+/g)?.[position];
  return placeholder ? await valuesFor(placeholder, cli) : [];
}

async function candidates(before: string[], current: string, cli: CliContext): Promise<Candidate[]> {
  const { commands } = cli;
  const [first, ...rest] = before;
  if (first === undefined) {
    const agents = await valuesFor("agent", cli);
    return [...agents, ...named(await listedCommands(commands)), { word: "help" }, { word: "version" }];
  }
  if (first === "help") {
    if (rest.length === 0) {
      return [...named(await listedCommands(commands)), { word: "all" }, { word: "agents" }];
    }
    return rest.length === 1 ? named((await findTopic(commands, rest[0]))?.verbs ?? []) : [];
  }
  const topic = await findTopic(commands, first);
  if (topic) return await within(topic, rest, current, cli);
  return await within((await findTopic(commands, "ask"))!, before, current, cli);
}

export const completeCommand = defineCommand({
  synopsis: "_complete <word>... <current>",
  brief: "Print what the current word may become: a word a line, then a tab and what it means",
  access: "none",
  needs: "files",
  readsOwnArguments: true,
  async run(cli, _, ...words) {
    cli.isQuiet = true;
    // Bash makes three words of `--mode=plan`.
    const current = words.at(-1) === "=" ? "" : words.at(-1) ?? "";
    const before = words.slice(0, -1).filter((word) => word !== "=");
    for (const { word, brief } of await candidates(before, current, cli)) {
      if (!word.startsWith(current) || !SAFE_WORD.test(word)) continue;
      cli.terminal.print(brief ? `${word}\t${brief.replace(/\s+/g, " ")}` : word);
    }
  },
});
