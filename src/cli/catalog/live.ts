import { type Catalog, countFlag, defineCommand, JSON_FLAG, oneWord, switchFlag } from "./command.ts";
import type { JsonFlags, ListingFlags } from "./flags.ts";

export const LIVE_COMMANDS: Catalog = {
  sessions: defineCommand<JsonFlags & { all?: boolean }, []>({
    synopsis: "sessions",
    access: "read",
    docs: { brief: "List the agents that run in your terminals. Ask one as live:NAME" },
    parameters: { flags: { all: switchFlag("Also those that have ended or are offline"), json: JSON_FLAG } },
    load: () => import("../commands/sessions.ts"),
  }),

  attach: defineCommand<ListingFlags, [string]>({
    synopsis: "attach <session>",
    access: "read",
    docs: { brief: "Follow a live session until it ends" },
    parameters: {
      flags: { limit: countFlag("n", "How many earlier entries to show (20)"), json: JSON_FLAG },
      aliases: { n: "limit" },
      positional: oneWord("session", "A name from hail sessions"),
    },
    load: () => import("../commands/attach.ts"),
  }),
};
