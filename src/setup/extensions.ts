import type { Extensions } from "../core/services.ts";

/** What the faces hand to calls. */
export const EXTENSIONS: Extensions = {
  liveAgent: async (name, journal, config) =>
    await (await import("../live/sessions.ts")).liveAgent(name, journal, config),
  missions: async () => (await import("../missions/assign.ts")).assign,
};
