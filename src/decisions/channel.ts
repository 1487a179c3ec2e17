import { HailError } from "../base/errors.ts";
import type { Environment } from "../config/environment.ts";
import type { ChannelPolicy } from "../config/human.ts";
import type { HumanServices } from "../core/services.ts";
import { readMarker } from "./away_status.ts";
import { workspaceLabel } from "./herdr.ts";

export interface Routing {
  readonly channel: "messenger" | "terminal" | "afk";
  readonly policy: ChannelPolicy;
  readonly reason: string;
  /** When the marker that was looked at ends, in Unix seconds. */
  readonly until?: number;
}

const WHY_NOTHING_WAS_SENT = {
  terminal: "nothing was sent, because the channel is the terminal. Ask the person in your own interface.",
  afk: "nothing was sent, because the person is unavailable (afk). Go on only with what needs no decision.",
};

/** The person does not want to be reached this way now. */
export class ChannelClosed extends HailError {
  constructor(readonly channel: "terminal" | "afk") {
    super("refused", `${WHY_NOTHING_WAS_SENT[channel]} This is not an approval. Do not retry.`);
  }
}

type Policy = [policy: ChannelPolicy, reason: string];

async function policyFor(flag: ChannelPolicy | undefined, services: HumanServices): Promise<Policy> {
  const { channel, isChannelForced, routes } = services.settings;
  if (flag) return [flag, "flag"];
  const label = routes.size > 0 && !isChannelForced ? await workspaceLabel(services) : undefined;
  const route = label === undefined ? undefined : routes.get(label);
  if (route) return [route, "workspace route"];
  return channel ? [channel, "config"] : ["messenger", "default"];
}

/** Where a question would go now. */
export async function routeFor(flag: ChannelPolicy | undefined, services: HumanServices): Promise<Routing> {
  return routeUnder(...await policyFor(flag, services), services.environment);
}

/** The same under a policy that is known, and holds for `reason`. */
export function routeUnder(policy: ChannelPolicy, reason: string, environment: Environment): Routing {
  const marker = readMarker(environment);
  const isActive = marker !== undefined && (marker.until ?? Infinity) > environment.clock.now();
  const until = marker?.until;
  if (isActive && marker.mode === "afk") return { channel: "afk", policy, reason: "afk marker", until };
  if (policy !== "auto") return { channel: policy, policy, reason };
  if (isActive) return { channel: "messenger", policy, reason: "away marker", until };
  return { channel: "terminal", policy, reason: marker ? "away marker expired" : "no away marker", until };
}

/** Throws `ChannelClosed` unless a question would go to the messenger. */
export async function checkChannel(flag: ChannelPolicy | undefined, services: HumanServices): Promise<void> {
  const { channel } = await routeFor(flag, services);
  if (channel !== "messenger") throw new ChannelClosed(channel);
}
