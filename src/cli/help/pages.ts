// The text of help. Every line fits 80 columns.

import { wrap } from "../../base/text/split_text.ts";
import type { CommandIndex } from "../command_spec.ts";
import { DETAILS } from "./details.ts";
import { SUBJECTS } from "./subjects.ts";
import type { HelpBlock, HelpRow } from "./subjects/blocks.ts";
import { groupsOf, listedCommands, type Topic } from "./topic.ts";

const WIDTH = 80;
const WIDEST_TERM = 30;

/** Two columns. A term that is too wide for the first gets a line to itself. */
function table(rows: readonly HelpRow[], alignWith: readonly HelpRow[] = rows): string {
  const widths = alignWith.map(([term]) => term.length).filter((width) => width <= WIDEST_TERM);
  const indent = " ".repeat(Math.max(0, ...widths) + 4);
  return rows.map(([term, meaning]) => {
    const start = term.length > WIDEST_TERM ? `  ${term}\n${indent}` : `  ${term}`.padEnd(indent.length);
    return start + wrap(meaning, WIDTH - indent.length).join(`\n${indent}`);
  }).join("\n");
}

function inset(lines: readonly string[]): string {
  return lines.map((line) => line && `  ${line}`).join("\n");
}

function commandRows(topics: readonly Pick<Topic, "synopsis" | "brief">[], lead = ""): HelpRow[] {
  return topics.map(({ synopsis, brief }) => [synopsis.slice(lead.length), brief]);
}

/** `hail --help`, which fits a screen of 80 by 24. */
export function overviewPage(commands: CommandIndex): string {
  return [
    "hail reaches AI agents, on this machine or over SSH, and lets them reach you.\nNew here? Try: hail demo",
    table([
      ['hail <agent> "message"', "Ask an agent, such as claude, and print its reply"],
      ["hail tui", "See and steer everything on one screen"],
    ]),
    table(groupsOf(commands).map(([title, names]) => [title, names.join(", ")])),
    table([
      ["hail help <command>", "Its flags, defaults and examples"],
      ["hail help <topic>", [...SUBJECTS.keys()].join(", ")],
      ["hail help all", "Every command, a line each"],
      ["hail help agents", "The short manual for an AI agent"],
    ]),
  ].join("\n\n");
}

/** `hail help all`. */
export async function commandsPage(commands: CommandIndex): Promise<string> {
  const topics = await listedCommands(commands);
  const groups = groupsOf(commands).map(([title, names]) => {
    const rows = commandRows(topics.filter(({ name }) => names.includes(name)));
    return `${title}\n${table(rows, commandRows(topics))}`;
  });
  const subjects = table([...SUBJECTS].map(([name, { brief }]) => [name, brief]), commandRows(topics));
  return [...groups, `Topics\n${subjects}`, "More: hail help <command or topic>"].join("\n\n");
}

/** `hail help config` and the like. */
export function subjectPage(blocks: readonly HelpBlock[]): string {
  return blocks.map((block) => {
    if (typeof block === "string") return wrap(block, WIDTH).join("\n");
    const { title, text, lines, rows } = block;
    const parts = [text && inset(wrap(text, WIDTH - 2)), lines && inset(lines), rows && table(rows)];
    return [title, parts.filter(Boolean).join("\n\n")].filter(Boolean).join("\n");
  }).join("\n\n");
}

/** `hail help COMMAND`. */
export function topicPage(
  { name, fullName, description, usage, words, flags, verbs, footnote }: Topic,
): string {
  const { examples, defaults = {}, note } = DETAILS[fullName] ?? {};
  const shortsColumn = flags.some(({ short }) => short) && "   ";
  const flagRows = flags.map(({ name, short, value, brief }): HelpRow => [
    [short ? `${short},` : shortsColumn, name, value && `<${value}>`].filter(Boolean).join(" "),
    defaults[name] ? `${brief}. Default: ${defaults[name]}` : brief,
  ]);
  const sections: [string, HelpRow[]][] = [
    ["Commands", commandRows(verbs, `${name} `)],
    ["Arguments", words.map(({ name, brief }) => [name, brief])],
    ["Flags", flagRows],
  ];
  return [
    wrap(description, WIDTH).join("\n"),
    ["Usage", ...usage.map((line) => `  hail ${wrap(line, WIDTH - 7).join("\n       ")}`)].join("\n"),
    ...sections.flatMap(([title, rows]) => rows.length > 0 ? `${title}\n${table(rows)}` : []),
    ...examples ? [`Examples\n${inset(examples)}`] : [],
    ...verbs.length > 0 ? [`More: hail help ${name} <command>`] : [],
    ...[footnote, note].flatMap((text) => text ? wrap(text, WIDTH).join("\n") : []),
  ].join("\n\n");
}
