import { HailError, usageError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { didYouMean, likelyName } from "../../base/text/likely_name.ts";
import type { UnknownAgent } from "../../calls/find_agent.ts";
import type { CommandIndex } from "../command_spec.ts";
import type { CliContext } from "../context.ts";
import { commandsPage, overviewPage, subjectPage, topicPage } from "./pages.ts";
import { readSubject, SUBJECTS } from "./subjects.ts";
import { findTopic, groupsOf, listedCommands } from "./topic.ts";

/** What `hail help WORDS` prints. */
export async function helpText([name, verb]: readonly string[], cli: CliContext): Promise<string> {
  const { commands } = cli;
  if (name === undefined || ["help", "version", "--help", "-h"].includes(name)) return overviewPage(commands);
  if (name === "agents") return await (await import("./for_agents.ts")).manualForAgents(cli);
  if (name === "all") return await commandsPage(commands);
  const subject = await readSubject(name);
  if (subject) return subjectPage(subject);
  const topic = await findTopic(commands, name);
  if (topic) return topicPage(topic.verbs.find((topic) => topic.name === verb) ?? topic);
  const hint = didYouMean(name, [
    "agents",
    "all",
    ...SUBJECTS.keys(),
    ...groupsOf(commands).flatMap(([, names]) => names),
  ]);
  throw usageError(`there is no help on "${excerpt(name, 40)}".${hint} See: hail help`);
}

async function likelyCommand(word: string, commands: CommandIndex): Promise<string | undefined> {
  if (SUBJECTS.has(word)) return `help ${word}`;
  const topics = await listedCommands(commands);
  const names = topics.map(({ name }) => name);
  const parent = topics.find(({ verbs = {} }) => Object.hasOwn(verbs, word));
  return names.find((name) => [word, `${word}s`].includes(name)) ?? (parent && `${parent.name} ${word}`) ??
    likelyName(word, [...names, "help", "version"]);
}

/** Any first word that is no command is taken for an agent, so its error also offers the likely command. */
export async function withLikelyCommand(error: UnknownAgent, commands: CommandIndex): Promise<HailError> {
  const command = await likelyCommand(error.agent, commands);
  if (!command) return error;
  const hint = command === error.agent
    ? `A command comes before its flags: hail ${command} …`
    : `Did you mean the command "hail ${command}"?`;
  return new HailError(error.kind, `${error.message}\n${hint}`, { cause: error });
}
