import type { Extensions } from "../core/services.ts";

/** What the faces hand to calls. */
export const EXTENSIONS: Extensions = {
  liveAgent: async (name, services) =>
    await (await import("../live/live_agent.ts")).liveAgent(name, services),
  missions: async () => (await import("../missions/assign.ts")).assign,
};
