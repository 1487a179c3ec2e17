// What the parser needs to know of each command. The work is in ../commands/, and is loaded only to be run.

import { APPROVAL_COMMANDS } from "./approvals.ts";
import { CALL_COMMANDS } from "./calls.ts";
import type { Catalog, CommandSpec } from "./command.ts";
import { DEPLOY_COMMAND } from "./deploy.ts";
import { FEED_COMMANDS } from "./feeds.ts";
import { JOURNAL_COMMANDS } from "./journal.ts";
import { LIVE_COMMANDS } from "./live.ts";
import { MISSION_COMMAND } from "./mission.ts";
import { PERSON_COMMANDS } from "./person.ts";
import { PHONE_COMMANDS } from "./phone.ts";
import { PIN_COMMAND } from "./pin.ts";
import { PROGRAM_COMMANDS } from "./programs.ts";
import { SETUP_COMMANDS } from "./setup.ts";
import { TASK_COMMANDS } from "./tasks.ts";

const CATALOGS: Readonly<Record<string, Catalog>> = {
  "Ask": CALL_COMMANDS,
  "Follow tasks": TASK_COMMANDS,
  "Catch up": { ...FEED_COMMANDS, ...LIVE_COMMANDS },
  "Read and steer": JOURNAL_COMMANDS,
  "Decide": { ...APPROVAL_COMMANDS, ...MISSION_COMMAND },
  "Be reached": { ...PERSON_COMMANDS, ...PHONE_COMMANDS },
  "Set up": SETUP_COMMANDS,
  "Connect": { ...PROGRAM_COMMANDS, ...DEPLOY_COMMAND, ...PIN_COMMAND },
};

export const COMMANDS: ReadonlyMap<string, CommandSpec> = new Map(
  Object.values(CATALOGS).flatMap((group) => Object.entries(group)),
);

/** The commands' names, by what the person wants to do. `human` reads its own flags, so no catalog has it. */
export const GROUPS: readonly (readonly [title: string, names: string[]])[] = Object.entries(CATALOGS).map(
  ([title, catalog]) => [title, [...title === "Be reached" ? ["human"] : [], ...Object.keys(catalog)]],
);
