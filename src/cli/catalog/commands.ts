// What the parser needs to know of each command. The work is in ../commands/, and is loaded only to be run.

import { APPROVAL_COMMANDS } from "./approvals.ts";
import { CALL_COMMANDS } from "./calls.ts";
import type { Catalog, CommandSpec } from "./command.ts";
import { FEED_COMMANDS } from "./feeds.ts";
import { JOURNAL_COMMANDS } from "./journal.ts";
import { LIVE_COMMANDS } from "./live.ts";
import { MISSION_COMMAND } from "./mission.ts";
import { PERSON_COMMANDS } from "./person.ts";
import { PHONE_COMMANDS } from "./phone.ts";
import { SETUP_COMMANDS } from "./setup.ts";
import { TASK_COMMANDS } from "./tasks.ts";

const GROUPS = {
  "Ask": CALL_COMMANDS,
  "Follow background tasks": TASK_COMMANDS,
  "Approve": APPROVAL_COMMANDS,
  "Look back and steer": JOURNAL_COMMANDS,
  "See what agents did on their own": FEED_COMMANDS,
  "Hold agents to a contract": MISSION_COMMAND,
  "Live sessions": LIVE_COMMANDS,
  "Use a phone": PHONE_COMMANDS,
  "Reach the person": PERSON_COMMANDS,
  "Set up": SETUP_COMMANDS,
};

export const COMMANDS: ReadonlyMap<string, CommandSpec> = new Map(
  Object.values(GROUPS).flatMap((group) => Object.entries(group)),
);

function lineMaker(prefix: string, commands: Iterable<CommandSpec>): (command: CommandSpec) => string {
  const width = Math.max(...[...commands].map(({ synopsis }) => synopsis.length));
  return ({ synopsis, buildParser }) => `  ${prefix} ${synopsis.padEnd(width)}  ${buildParser().brief}`;
}

export function verbOverview(name: string, verbs: Catalog): string {
  const commands = Object.values(verbs);
  return [...commands.map(lineMaker(`hail ${name}`, commands)), "", `More: hail ${name} <command> --help`]
    .join("\n");
}

/** The text of `hail --help`. */
export function overview(): string {
  const line = lineMaker("hail", COMMANDS.values());
  return [
    "hail asks AI agents, on this machine or over SSH. New here? Try: hail demo",
    ...Object.entries(GROUPS).map(([title, group]) => [title, ...Object.values(group).map(line)].join("\n")),
    "More: hail help <command>, hail help agents (for an AI agent), hail version",
  ].join("\n\n");
}
