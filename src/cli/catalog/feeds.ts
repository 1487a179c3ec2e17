import { type Catalog, defineCommand, JSON_FLAG, switchFlag, textFlag, word } from "./command.ts";
import type { FeedFlags } from "./flags.ts";

const tz = textFlag("zone", "Show local times in this zone, such as Europe/Paris");

export const FEED_COMMANDS: Catalog = {
  jobs: defineCommand<FeedFlags, [string?]>({
    synopsis: "jobs [agent]",
    access: "read",
    docs: { brief: "List what agents have scheduled" },
    parameters: {
      flags: { all: switchFlag("Also paused, finished and built-in jobs"), tz, json: JSON_FLAG },
      positional: { kind: "tuple", parameters: [{ ...word("agent", "Only this one"), optional: true }] },
    },
    load: async () => ({ run: (await import("../commands/feeds.ts")).jobs }),
  }),

  // Not `verbs`, because the first word may be an agent, and flags may stand before it.
  inbox: defineCommand<FeedFlags, string[]>({
    synopsis: "inbox [read|clear]",
    access: "read",
    docs: {
      brief: "List agents' new reports, read one, or clear them",
      customUsage: ["[agent] [--all] [--tz zone] [--json]", "read <agent> <id>", "clear [agent]"],
    },
    parameters: {
      flags: {
        all: switchFlag("Also the reports that are read"),
        tz,
        json: JSON_FLAG,
      },
      positional: { kind: "array", parameter: word("words", "An agent, or read or clear with theirs") },
    },
    load: async () => ({ run: (await import("../commands/feeds.ts")).inbox }),
  }),
};
