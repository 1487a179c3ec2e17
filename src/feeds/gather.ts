import { HailError, messageOf, refusal } from "../base/errors.ts";
import { plainText } from "../base/text/plain_text.ts";
import { findAgent, missingConfig } from "../calls/find_agent.ts";
import { mayTalk } from "../calls/guards.ts";
import type { Agent } from "../config/agent.ts";
import { PERSON, UNKNOWN_AGENT } from "../config/names.ts";
import { callerOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { commandFeed } from "./command_feed.ts";
import type { AgentFeed, FeedContext } from "./feed.ts";
import { hermesFeed } from "./hermes/feed.ts";
import { openClawFeed } from "./openclaw/feed.ts";

export interface FeedFailure {
  readonly agent: string;
  readonly message: string;
}

/** How the reading of each agent went. */
export interface Coverage {
  /** Those that were read. */
  readonly agents: readonly string[];
  readonly failures: readonly FeedFailure[];
  /** Those that have a feed, but a pinned key. */
  readonly skipped: readonly FeedFailure[];
}

const PINNED = "its key is pinned to one command, which would take a feed's script for a message.";

function sourceOf({ feed, preset }: Agent): ((context: FeedContext) => AgentFeed) | undefined {
  const command = feed?.command;
  if (command) return (context) => commandFeed(context, command);
  if (preset.parser === "hermes") return hermesFeed;
  if (preset.parser === "openclaw") return openClawFeed;
}

/** An agent may read its own feed, and those of the agents that it may consult. */
function mayRead({ name }: Agent, services: Services): boolean {
  const sender = callerOf(services);
  return sender === PERSON || sender === name ||
    mayTalk(services.config.policy, { sender, isVerified: sender !== UNKNOWN_AGENT }, name);
}

/** Throws unless the agent exists, has a feed that can be reached, and the caller may read it. */
export async function feedOf(name: string, services: Services, signal: AbortSignal): Promise<AgentFeed> {
  const agent = await findAgent(name, callerOf(services), services);
  if (!mayRead(agent, services)) {
    throw refusal(`[policy.talk] does not let ${callerOf(services)} read the jobs and reports of ${name}.`);
  }
  const source = sourceOf(agent);
  if (!source) {
    throw new HailError(
      "not_found",
      `${name} has no jobs or inbox. Give it a feed_command in the agents file.`,
    );
  }
  if (!agent.target.runsScripts) {
    throw new HailError(
      "not_found",
      `${name} was skipped: ${PINNED} Add it again with a full key to read it.`,
    );
  }
  return source({ agent, services, signal });
}

/** Runs `read` for the named agent, or at once for all that have a feed. One's failure spares the others. */
export async function gather<T>(
  named: string | undefined,
  services: Services,
  signal: AbortSignal,
  read: (feed: AgentFeed, agent: string) => Promise<T>,
): Promise<Coverage & { results: T[] }> {
  const { config } = services;
  if (named === undefined && !config.exists) throw missingConfig(config);
  const candidates = named === undefined
    ? [...config.agents.values()].filter((agent) => sourceOf(agent) && mayRead(agent, services))
    : [];
  const pinned = candidates.filter(({ target }) => !target.runsScripts);
  const reachable = candidates.filter(({ target }) => target.runsScripts);
  const names = named === undefined ? reachable.map(({ name }) => name) : [named];
  const feeds = await Promise.all(names.map((name) => feedOf(name, services, signal)));
  const outcomes = await Promise.allSettled(feeds.map((feed, i) => read(feed, names[i]!)));
  signal.throwIfAborted();
  return {
    results: outcomes.flatMap((outcome) => outcome.status === "fulfilled" ? [outcome.value] : []),
    agents: names.filter((_, i) => outcomes[i]!.status === "fulfilled"),
    failures: outcomes.flatMap((outcome, i) =>
      outcome.status === "rejected" ? { agent: names[i]!, message: plainText(messageOf(outcome.reason)) } : []
    ),
    skipped: pinned.map(({ name }) => ({ agent: name, message: PINNED })),
  };
}
