import { HailError } from "../base/errors.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Agent } from "../config/agent.ts";
import type { Origin } from "../core/origin.ts";
import type { CallSettings } from "./call_settings.ts";
import type { AskRequest } from "./request.ts";

/** All that was settled when a request was prepared. An approved call takes these, and looks nothing up again. */
export interface Settled {
  readonly agent: string;
  readonly fingerprint: string;
  readonly origin: Origin;
  readonly terms: CallSettings;
  /** What the prompt tells of the thread. */
  readonly history: string;
}

/** A request that may come with the person's approval. No face can make one from its input. */
export interface ClearedRequest extends AskRequest {
  readonly clearance?: Settled & { readonly approval: string; readonly digest: string };
}

/** Changes whenever the same name would run something else. */
export function fingerprintOf(agent: Agent): string {
  const { host, target, command, preset, settings, messageVia, path, cwd, permissions } = agent;
  const parts = [
    agent.live?.id,
    host,
    target.kind === "pinned",
    command,
    preset,
    settings,
    messageVia,
    path,
    cwd,
    permissions,
    ...agent.extraArguments ?? [],
  ];
  return sha256(JSON.stringify(parts, (_, value: unknown) => value instanceof Map ? [...value] : value));
}

export function checkIsSameAgent(agent: Agent, { fingerprint }: Settled): void {
  if (fingerprintOf(agent) === fingerprint) return;
  throw new HailError(
    "refused",
    `the settings of ${agent.name} have changed since the request was prepared, so nothing ran. Ask anew.`,
  );
}

/** Another process was first to use the approval, or its time ran out. */
export class ApprovalGone extends HailError {
  constructor(approval: string) {
    super("refused", `approval ${approval} has been used, or has ended, so nothing more runs. Do not retry.`);
  }
}
