import type { Machine } from "./machine.ts";
import { startMissions } from "./missions.ts";
import { stepOf } from "./owner.ts";

export function byNtfy(url: string, topic = "alerts") {
  return { HAI_OWNER_CHANNEL: "ntfy", HAI_OWNER_NTFY_URL: url, HAI_OWNER_NTFY_TOPIC: topic };
}

export function startAccepting(machine: Machine, env = {}) {
  const hai = startMissions(machine, env);
  const accept = (content?: string, more = {}) =>
    hai("accept_next_step", { ...stepOf(machine, content), ...more });
  return { accept, server: hai.server };
}
