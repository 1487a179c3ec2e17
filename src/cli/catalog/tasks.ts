import { type Catalog, countFlag, defineCommand, JSON_FLAG, oneWord, secondsFlag } from "./command.ts";
import type { JsonFlags, ListingFlags, WaitFlags } from "./flags.ts";

const TASK = oneWord("task", "The id that hail send printed");
const timeout = secondsFlag("Give up after this long, with exit code 75. The task goes on");

export const TASK_COMMANDS: Catalog = {
  tasks: defineCommand<ListingFlags, []>({
    synopsis: "tasks",
    access: "read",
    docs: { brief: "List the unfinished and the latest tasks" },
    parameters: {
      flags: { limit: countFlag("n", "How many of the latest to show (20)"), json: JSON_FLAG },
      aliases: { n: "limit" },
    },
    load: async () => ({ run: (await import("../commands/tasks.ts")).list }),
  }),

  status: defineCommand<JsonFlags, [string]>({
    synopsis: "status <task>",
    access: "read",
    docs: { brief: "Show a task's state and result" },
    parameters: { flags: { json: JSON_FLAG }, positional: TASK },
    load: async () => ({ run: (await import("../commands/tasks.ts")).status }),
  }),

  wait: defineCommand<WaitFlags, [string]>({
    synopsis: "wait <task>",
    access: "read",
    docs: { brief: "Wait for a task, and print its reply" },
    parameters: { flags: { timeout, json: JSON_FLAG }, positional: TASK },
    load: async () => ({ run: (await import("../commands/tasks.ts")).wait }),
  }),

  tail: defineCommand<Pick<WaitFlags, "timeout">, [string]>({
    synopsis: "tail <task>",
    access: "read",
    docs: { brief: "Follow a task's output until it ends" },
    parameters: { flags: { timeout }, positional: TASK },
    load: async () => ({ run: (await import("../commands/tasks.ts")).tail }),
  }),

  cancel: defineCommand<JsonFlags, [string]>({
    synopsis: "cancel <task>",
    access: "work",
    docs: { brief: "End a task and its agent" },
    parameters: { flags: { json: JSON_FLAG }, positional: TASK },
    load: async () => ({ run: (await import("../commands/tasks.ts")).cancel }),
  }),
};
