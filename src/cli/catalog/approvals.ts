import {
  type Catalog,
  CONFIG_FLAG,
  countFlag,
  defineCommand,
  JSON_FLAG,
  oneWord,
  switchFlag,
  word,
} from "./command.ts";
import type { ConfigFlags, JsonFlags, ListingFlags } from "./flags.ts";

const APPROVAL = oneWord("approval", "An id from hail approvals");

export const APPROVAL_COMMANDS: Catalog = {
  approvals: defineCommand<JsonFlags, [string?]>({
    synopsis: "approvals [approval]",
    access: "read",
    docs: { brief: "List the requests that wait for you, or show all of one" },
    parameters: {
      flags: { json: JSON_FLAG },
      positional: { kind: "tuple", parameters: [{ ...word("approval", "The one to show"), optional: true }] },
    },
    load: async () => ({ run: (await import("../commands/approvals.ts")).list }),
  }),

  approve: defineCommand<JsonFlags & ConfigFlags & { background?: boolean }, [string]>({
    synopsis: "approve <approval>",
    access: "all",
    docs: { brief: "Read a request, confirm it, and run it" },
    parameters: {
      flags: {
        background: switchFlag("Run it as a task, and print its id"),
        config: CONFIG_FLAG,
        json: JSON_FLAG,
      },
      positional: APPROVAL,
    },
    load: async () => ({ run: (await import("../commands/approvals.ts")).approve }),
  }),

  reject: defineCommand<JsonFlags, [string]>({
    synopsis: "reject <approval>",
    access: "work",
    docs: { brief: "End a request without running it" },
    parameters: { flags: { json: JSON_FLAG }, positional: APPROVAL },
    load: async () => ({ run: (await import("../commands/approvals.ts")).reject }),
  }),

  audit: defineCommand<ListingFlags, []>({
    synopsis: "audit",
    access: "read",
    docs: { brief: "List what was prepared, decided, run and cancelled, and by whom" },
    parameters: {
      flags: { limit: countFlag("n", "Only the latest n entries"), json: JSON_FLAG },
      aliases: { n: "limit" },
    },
    load: () => import("../commands/audit.ts"),
  }),
};
