import {
  type Catalog,
  countFlag,
  defineCommand,
  JSON_FLAG,
  oneWord,
  switchFlag,
  textFlag,
  word,
} from "./command.ts";
import type { ListingFlags, LogFlags, NoFlags, ThreadFlags } from "./flags.ts";

const THREAD = oneWord("thread", "The thread's id");

export const JOURNAL_COMMANDS: Catalog = {
  tui: defineCommand<NoFlags, []>({
    synopsis: "tui",
    access: "all",
    docs: { brief: "Read, reply and approve on one keyboard screen" },
    parameters: {},
    load: () => import("../commands/tui.ts"),
  }),

  log: defineCommand<LogFlags, []>({
    synopsis: "log",
    access: "read",
    docs: { brief: "Show the latest messages" },
    parameters: {
      flags: {
        limit: countFlag("n", "How many to show (20)"),
        grep: textFlag("text", "Only those that hold this text"),
        follow: switchFlag("Go on showing new ones, until Ctrl-C"),
        json: JSON_FLAG,
      },
      aliases: { n: "limit", f: "follow" },
    },
    load: () => import("../commands/log.ts"),
  }),

  threads: defineCommand<ListingFlags, []>({
    synopsis: "threads",
    access: "read",
    docs: { brief: "List the latest threads" },
    parameters: {
      flags: { limit: countFlag("n", "How many to show (10)"), json: JSON_FLAG },
      aliases: { n: "limit" },
    },
    load: async () => ({ run: (await import("../commands/threads.ts")).list }),
  }),

  thread: defineCommand<ThreadFlags, [string]>({
    synopsis: "thread <thread>",
    access: "read",
    docs: { brief: "Show a thread, or who asked whom (--tree)" },
    parameters: {
      flags: {
        tree: switchFlag("Show who asked whom, with durations and refusals"),
        markdown: switchFlag("Print it as Markdown"),
        json: JSON_FLAG,
      },
      positional: THREAD,
    },
    load: async () => ({ run: (await import("../commands/threads.ts")).show }),
  }),

  usage: defineCommand<{ since?: string; json?: boolean }, []>({
    synopsis: "usage",
    access: "read",
    docs: { brief: "Show calls, time, tokens and cost, by agent and thread" },
    parameters: {
      flags: { since: textFlag("time", "Only from then on, as in 12h, 7d or 2026-11-02"), json: JSON_FLAG },
    },
    load: () => import("../commands/usage.ts"),
  }),

  note: defineCommand<NoFlags, string[]>({
    synopsis: 'note <thread> "text"',
    access: "all",
    takesMessage: true,
    docs: { brief: "Leave a note for the agents in a thread", customUsage: ["<thread> [text...]"] },
    parameters: {
      positional: { kind: "array", minimum: 1, parameter: word("thread", "The thread's id, then the note") },
    },
    load: async () => ({ run: (await import("../commands/threads.ts")).note }),
  }),

  stop: defineCommand<NoFlags, [string]>({
    synopsis: "stop <thread>",
    access: "work",
    docs: { brief: "End a thread's calls, and refuse new ones" },
    parameters: { positional: THREAD },
    load: async () => ({ run: (await import("../commands/threads.ts")).stop }),
  }),

  resume: defineCommand<NoFlags, [string]>({
    synopsis: "resume <thread>",
    access: "work",
    docs: { brief: "Allow calls in a stopped thread again" },
    parameters: { positional: THREAD },
    load: async () => ({ run: (await import("../commands/threads.ts")).resume }),
  }),

  prune: defineCommand<{ days: number }, []>({
    synopsis: "prune --days <n>",
    access: "all",
    docs: { brief: "Delete old messages and finished tasks" },
    parameters: {
      flags: {
        days: {
          ...countFlag("n", "Delete what is older than this. 0 deletes all that has ended", 0),
          optional: false,
        },
      },
    },
    load: () => import("../commands/prune.ts"),
  }),
};
