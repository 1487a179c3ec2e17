// What may stand for a placeholder of the help, such as <agent>.

import { statOrNothing } from "../../base/files.ts";
import { askableAgents } from "../../calls/find_agent.ts";
import { hailHome } from "../../config/environment.ts";
import { REQUEST_MODES } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import { openApprovals } from "../../store/approvals.ts";
import type { Journal } from "../../store/journal.ts";
import { readLatestTasks } from "../../store/tasks.ts";
import { latestThreads } from "../../store/thread_lists.ts";
import type { CliContext } from "../context.ts";

export interface Candidate {
  readonly word: string;
  readonly brief?: string;
}

type Source = (cli: CliContext) => Candidate[] | Promise<Candidate[]>;

const LATEST = 20;

function plain(words: Iterable<string>): Candidate[] {
  return [...words].map((word) => ({ word }));
}

async function agents(cli: CliContext): Promise<Candidate[]> {
  const askable = await askableAgents(await cli.config(), cli.environment, cli.caller);
  return askable.map(({ name, description }) => ({ word: name, brief: description }));
}

function fromJournal(read: (journal: Journal) => Candidate[]): Source {
  // Pressing Tab should not create a journal.
  return ({ environment, journal }) =>
    statOrNothing(`${hailHome(environment)}/hail.db`) ? read(journal()) : [];
}

const STORED = new Map<string, Source>([
  ["agent", agents],
  ["preset", async (cli) => plain((await cli.config()).presets.names())],
  ["profile", async (cli) => plain((await cli.config()).profiles.keys())],
  ["thread", fromJournal((journal) => plain(latestThreads(journal, LATEST).map(({ thread }) => thread)))],
  ["approval", fromJournal((journal) => plain(openApprovals(journal).map(({ id }) => id)))],
  [
    "task",
    fromJournal((journal) =>
      readLatestTasks(journal, LATEST).map(({ id, status }) => ({ word: id, brief: status }))
    ),
  ],
]);

/** What may stand for `placeholder`. What may stand for `placeholder`. Never throws: a broken config is for the command itself to report. */
export async function valuesFor(placeholder: string, cli: CliContext): Promise<Candidate[]> {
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
