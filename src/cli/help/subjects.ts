// The pages of help that are about no one command.

import { type Config, parseConfig } from "../../config/config.ts";
import type { HelpBlock } from "./subjects/blocks.ts";

interface Subject {
  readonly brief: string;
  /** The page takes its figures from the settings of an empty agents file. */
  readonly load: () => Promise<(defaults: Config) => HelpBlock[]>;
}

export const SUBJECTS: ReadonlyMap<string, Subject> = new Map<string, Subject>([
  ["config", {
    brief: "The agents file, and every key of an agent",
    load: async () => (await import("./subjects/config.ts")).configHelp,
  }],
  ["permissions", {
    brief: "What an agent may change and run",
    load: async () => (await import("./subjects/permissions.ts")).permissionsHelp,
  }],
  ["modes", {
    brief: "Whether an agent only advises, acts, or waits for your approval",
    load: async () => (await import("./subjects/modes.ts")).modesHelp,
  }],
  ["timeouts", {
    brief: "How long hail waits, and what happens then",
    load: async () => (await import("./subjects/timeouts.ts")).timeoutsHelp,
  }],
]);

export async function readSubject(name: string): Promise<HelpBlock[] | undefined> {
  const write = await SUBJECTS.get(name)?.load();
  return write?.(await parseConfig({ path: "/agents.toml", text: "" }));
}
