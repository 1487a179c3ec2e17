// What may stand for a placeholder of the help, such as <agent>.

import { statOrNothing } from "../../base/files.ts";
import { askableAgents } from "../../calls/askable_agents.ts";
import { readLatestTasks } from "../../calls/tasks/records.ts";
import { latestThreads } from "../../calls/threads.ts";
import { hailHome } from "../../config/environment.ts";
import { REQUEST_MODES } from "../../config/modes.ts";
import { PERSON } from "../../config/names.ts";
import { openApprovals } from "../../decisions/approvals/records.ts";
import type { Journal } from "../../store/journal.ts";
import { TARGETS } from "../install_request.ts";
import type { Session } from "../session.ts";

export interface Candidate {
  readonly word: string;
  readonly brief?: string;
}

type Source = (session: Session) => Candidate[] | Promise<Candidate[]>;

const LATEST = 20;

function plain(words: Iterable<string>): Candidate[] {
  return [...words].map((word) => ({ word }));
}

async function agents(session: Session): Promise<Candidate[]> {
  const askable = await askableAgents(await session.config(), session.environment, session.caller);
  return askable.map(({ name, description }) => ({ word: name, brief: description }));
}

function fromJournal(read: (journal: Journal) => Candidate[]): Source {
  // Pressing Tab should not make one.
  return ({ environment, journal }) =>
    statOrNothing(`${hailHome(environment)}/hail.db`) ? read(journal()) : [];
}

const FIXED = new Map<string, readonly string[]>([["mode", REQUEST_MODES], ["target", TARGETS]]);

const STORED = new Map<string, Source>([
  ["agent", agents],
  ["preset", async (session) => plain((await session.config()).presets.names())],
  ["profile", async (session) => plain((await session.config()).profiles.keys())],
  ["thread", fromJournal((journal) => plain(latestThreads(journal, LATEST).map(({ thread }) => thread)))],
  ["approval", fromJournal((journal) => plain(openApprovals(journal).map(({ id }) => id)))],
  [
    "task",
    fromJournal((journal) =>
      readLatestTasks(journal, LATEST).map(({ id, status }) => ({ word: id, brief: status }))
    ),
  ],
]);

/** Never throws: a broken config is for the command itself to report. */
export async function valuesFor(placeholder: string, session: Session): Promise<Candidate[]> {
  const fixed = placeholder.includes("|") ? placeholder.split("|") : FIXED.get(placeholder);
  if (fixed) return plain(fixed);
  // What an agent may see depends on the policy, and it has no use for Tab.
  if (session.caller !== PERSON) return [];
  try {
    return await STORED.get(placeholder)?.(session) ?? [];
  } catch {
    return [];
  }
}
