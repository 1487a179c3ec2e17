import { HailError } from "../base/errors.ts";
import { likelyName } from "../base/text/likely_name.ts";
import type { UnknownAgent } from "../calls/find_agent.ts";
import { allTopics } from "./help/topic.ts";

async function likelyCommand(word: string): Promise<string | undefined> {
  const topics = await allTopics();
  const names = topics.map(({ name }) => name);
  const owner = topics.find(({ verbs }) => verbs.some(({ name }) => name === word));
  return names.find((name) => [word, `${word}s`].includes(name)) ?? (owner && `${owner.name} ${word}`) ??
    likelyName(word, [...names, "help", "version"]);
}

/** Any first word that is no command is taken for an agent, so its error also offers the likely command. */
export async function withLikelyCommand(error: UnknownAgent): Promise<HailError> {
  const command = await likelyCommand(error.agent);
  if (!command) return error;
  const hint = command === error.agent
    ? `A command comes before its flags: hail ${command} …`
    : `Did you mean the command "hail ${command}"?`;
  return new HailError(error.kind, `${error.message}\n${hint}`);
}
