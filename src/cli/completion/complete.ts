// What Tab offers: commands, flags, and what may stand for a placeholder of the help, such as <agent>.

import { statOrNothing } from "../../base/files.ts";
import { askableAgents } from "../../calls/find_agent.ts";
import { hailHome } from "../../config/environment.ts";
import { REQUEST_MODES } from "../../config/modes.ts";
import { LIVE_PREFIX, PERSON } from "../../config/names.ts";
import { STATE_WORDS } from "../../live/needs.ts";
import { isConnected, listSessions } from "../../live/sessions.ts";
import { openApprovals } from "../../store/approvals.ts";
import type { Journal } from "../../store/journal.ts";
import { readLatestTasks, type Task } from "../../store/tasks.ts";
import { latestThreads } from "../../store/thread_lists.ts";
import { defineCommand } from "../command.ts";
import type { CliContext } from "../context.ts";
import { SUBJECTS } from "../help/subjects.ts";
import { findTopic, listedCommands, type Topic } from "../help/topic.ts";

interface Offer {
  readonly word: string;
  readonly brief?: string;
}

type Source = (cli: CliContext) => Offer[] | Promise<Offer[]>;

const LATEST = 20;
/** A shell puts the word on the command line, so it must need no quoting. */
const SAFE_WORD = /^[\w.:@/=,+-]+$/;

function plain(words: Iterable<string>): Offer[] {
  return [...words].map((word) => ({ word }));
}

async function agents(cli: CliContext): Promise<Offer[]> {
  const askable = await askableAgents(await cli.config(), cli.environment, cli.caller);
  return askable.map(({ name, description }) => ({ word: name, brief: description }));
}

function fromJournal(read: (journal: Journal) => Offer[]): Source {
  // Pressing Tab should not create a journal.
  return ({ environment, journal }) =>
    statOrNothing(`${hailHome(environment)}/hail.db`) ? read(journal()) : [];
}

function taskOffer({ id, status }: Task): Offer {
  return { word: id, brief: status };
}

function sessionOffers(journal: Journal): Offer[] {
  return listSessions(journal).filter(isConnected)
    .map(({ name, state, title }) => ({ word: name, brief: `${STATE_WORDS[state]} ${title}`.trim() }));
}

const STORED = new Map<string, Source>([
  ["agent", agents],
  ["preset", async (cli) => plain((await cli.config()).presets.names())],
  ["profile", async (cli) => plain((await cli.config()).profiles.keys())],
  ["thread", fromJournal((journal) => plain(latestThreads(journal, LATEST).map(({ thread }) => thread)))],
  ["approval", fromJournal((journal) => plain(openApprovals(journal).map(({ id }) => id)))],
  ["task", fromJournal((journal) => readLatestTasks(journal, LATEST).map(taskOffer))],
  ["session", fromJournal(sessionOffers)],
]);

/** What may stand for `placeholder`. Never throws: a broken config is for the command itself to report. */
async function valuesFor(placeholder: string, cli: CliContext): Promise<Offer[]> {
  if (placeholder.includes("|")) return plain(placeholder.split("|"));
  if (placeholder === "mode") return plain(REQUEST_MODES);
  if (placeholder === "target") return plain((await import("../installing.ts")).TARGETS);
  // What an agent may see depends on the policy, and it has no use for Tab.
  if (cli.caller !== PERSON) return [];
  try {
    return await STORED.get(placeholder)?.(cli) ?? [];
  } catch {
    return [];
  }
}

function named(topics: readonly Pick<Topic, "name" | "brief">[]): Offer[] {
  return topics.map(({ name, brief }) => ({ word: name, brief }));
}

function prefixed(prefix: string, offers: readonly Offer[]): Offer[] {
  return offers.map(({ word, brief }) => ({ word: prefix + word, brief }));
}

async function flagValues(placeholder: string, current: string, cli: CliContext): Promise<Offer[]> {
  if (placeholder !== "agents") return await valuesFor(placeholder, cli);
  return prefixed(current.slice(0, current.lastIndexOf(",") + 1), await valuesFor("agent", cli));
}

async function within(topic: Topic, before: string[], current: string, cli: CliContext): Promise<Offer[]> {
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
  const isRepeated = /\.{3}\]?$/.test(topic.synopsis);
  const placeholder = topic.synopsis.match(/(?<=[<[])[\w|-]+/g)?.[isRepeated ? 0 : position];
  const takesSession = position === 0 && topic.usage.some((line) => line.includes(`${LIVE_PREFIX}<session>`));
  const sessions = takesSession ? await valuesFor("session", cli) : [];
  const prefix = current.startsWith(LIVE_PREFIX) ? LIVE_PREFIX : "";
  return [...placeholder ? await valuesFor(placeholder, cli) : [], ...prefixed(prefix, sessions)];
}

async function offers(before: string[], current: string, cli: CliContext): Promise<Offer[]> {
  const { commands } = cli;
  const [first, ...rest] = before;
  if (first === undefined) {
    const agents = await valuesFor("agent", cli);
    return [...agents, ...named(await listedCommands(commands)), { word: "help" }, { word: "version" }];
  }
  if (first === "help") {
    if (rest.length === 0) {
      const subjects = [...SUBJECTS].map(([word, { brief }]) => ({ word, brief }));
      return [...named(await listedCommands(commands)), ...subjects, { word: "all" }, { word: "agents" }];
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
    // Bash makes three words of `--mode=plan` and of `live:shop/fix`, and completes the last.
    const isLivePrefix = (at: number): boolean => words[at] + (words[at + 1] ?? "") === LIVE_PREFIX;
    const current = words.at(-1) === "=" || words.at(-1) === ":" ? "" : words.at(-1) ?? "";
    const before = words.slice(0, -1)
      .filter((word, at) =>
        word !== "=" && !(at > 0 && isLivePrefix(at)) && !(at > 1 && isLivePrefix(at - 1))
      );
    for (const { word, brief } of await offers(before, current, cli)) {
      if (!word.startsWith(current) || !SAFE_WORD.test(word)) continue;
      cli.terminal.print(brief ? `${word}\t${brief.replace(/\s+/g, " ")}` : word);
    }
  },
});
