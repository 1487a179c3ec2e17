import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { didYouMean } from "../../base/text/likely_name.ts";
import type { Session } from "../session.ts";
import { manualForAgents } from "./for_agents.ts";
import { commandsPage, overviewPage, topicPage } from "./pages.ts";
import { allTopics } from "./topic.ts";

async function helpText([name, verb]: readonly string[], session: Session): Promise<string> {
  if (name === undefined || ["help", "version", "--help", "-h"].includes(name)) return overviewPage();
  if (name === "agents") return await manualForAgents(session);
  const topics = await allTopics();
  if (name === "all") return commandsPage(topics);
  const topic = topics.find((topic) => topic.name === name);
  if (topic) return topicPage(topic.verbs.find((topic) => topic.name === verb) ?? topic);
  const hint = didYouMean(name, ["agents", "all", ...topics.map((topic) => topic.name)]);
  throw new HailError("usage", `there is no help on "${excerpt(name, 40)}".${hint} See: hail help`);
}

/** Prints what `hail help WORDS` does. */
export async function showHelp(words: readonly string[], session: Session): Promise<void> {
  session.terminal.print(await helpText(words, session));
}
