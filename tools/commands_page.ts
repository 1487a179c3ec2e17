// Writes docs/commands.md from the same text that `hail help` prints.

import { commandsPage, subjectPage, topicPage } from "../src/cli/help/pages.ts";
import { readSubject, SUBJECTS } from "../src/cli/help/subjects.ts";
import { findTopic, listedCommands, type Topic } from "../src/cli/help/topic.ts";
import { COMMANDS } from "../src/cli/index.ts";

export const COMMANDS_PAGE: URL = new URL("../docs/commands.md", import.meta.url);

function sections(topic: Topic, parent = ""): string[] {
  const heading = parent ? `### hail ${parent} ${topic.name}` : `## hail ${topic.name}`;
  return [heading, fenced(topicPage(topic)), ...topic.verbs.flatMap((verb) => sections(verb, topic.name))];
}

function fenced(text: string): string {
  return `\`\`\`text\n${text}\n\`\`\``;
}

export async function commandsMarkdown(): Promise<string> {
  const topics = await Promise.all(
    (await listedCommands(COMMANDS)).map(({ name }) => findTopic(COMMANDS, name)),
  );
  const subjects = await Promise.all(
    [...SUBJECTS.keys()].map(async (
      name,
    ) => [`## hail help ${name}`, fenced(subjectPage((await readSubject(name))!))]),
  );
  const blocks = [
    "# Commands",
    "This is the text of `hail help`. `deno task docs` writes it, and a test fails when it is stale.",
    fenced(await commandsPage(COMMANDS)),
    ...subjects.flat(),
    ...topics.flatMap((topic) => sections(topic!)),
  ];
  return `${blocks.join("\n\n")}\n`;
}

if (import.meta.main) await Deno.writeTextFile(COMMANDS_PAGE, await commandsMarkdown());
