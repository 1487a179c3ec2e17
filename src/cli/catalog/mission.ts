import { type Catalog, defineCommand, JSON_FLAG } from "./command.ts";
import type { JsonFlags } from "./flags.ts";

export const MISSION_COMMAND: Catalog = {
  mission: defineCommand<JsonFlags, []>({
    synopsis: "mission <command>",
    access: "read",
    verbs: async () => (await import("../mission/catalog.ts")).MISSION_COMMANDS,
    docs: { brief: "Open, follow and close a mission. Calls join it with --mission" },
    parameters: { flags: { json: JSON_FLAG } },
    load: () => import("../mission/status.ts"),
  }),
};
