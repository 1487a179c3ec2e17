import type { HashedAttachment } from "../base/attachment.ts";
import { HailError } from "../base/errors.ts";
import { visibleText } from "../base/text/quoting.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Agent } from "../config/agent.ts";
import type { Origin } from "../core/origin.ts";
import type { CallSettings } from "./call_settings.ts";
import type { AskRequest } from "./request.ts";

/** All that was settled when a request was prepared. An approved call takes these, and looks nothing up again. */
export interface FrozenCall {
  readonly approval: string;
  /** Of the stored request, which the approval is bound to. */
  readonly digest: string;
  readonly agent: string;
  readonly fingerprint: string;
  readonly origin: Origin;
  readonly settings: CallSettings;
  /** What the prompt tells of the thread. */
  readonly history: string;
  readonly historyAttachments?: readonly HashedAttachment[];
  /** For a call that format 7 froze, whose fingerprint covers that release's presets: the facts that it shows. */
  readonly shown?: readonly string[];
}

/** A request that may come with the person's approval. No face can make one from its input. */
export interface CallRequest extends AskRequest {
  readonly frozen?: FrozenCall;
}

/** Changes whenever the same name would run something else. */
export function fingerprintOf(agent: Agent): string {
  const { host, target, command, preset, settings, messageVia, path, cwd, permissions } = agent;
  const program = [agent.live?.id, host, target.kind === "pinned", command, preset, settings];
  const parts = [...program, messageVia, path, cwd, permissions, ...agent.extraArguments ?? []];
  return sha256(JSON.stringify(parts, (_, value: unknown) => value instanceof Map ? [...value] : value));
}

/** `command` is the command line that the agent would now be given. */
export function checkIsSameAgent(agent: Agent, command: string, { fingerprint, shown }: FrozenCall): void {
  const isShown = (fact: string): boolean => shown!.includes(visibleText(fact).replaceAll("\n", "\\n"));
  const isSame = shown
    ? isShown(`Agent: ${agent.name} on ${agent.host ?? Deno.hostname()}`) && isShown(`Command: ${command}`)
    : fingerprintOf(agent) === fingerprint;
  if (isSame) return;
  if (agent.live) throw new SessionReplaced(agent.name);
  throw new HailError(
    "refused",
    `the settings of ${agent.name} have changed since the request was prepared, so nothing ran. Ask anew.`,
  );
}

/** The live session that a request was for has given its name to another, so the request can never run. */
export class SessionReplaced extends HailError {
  constructor(name: string) {
    super(
      "refused",
      `${name} is no longer the conversation that the request was for, so nothing ran. Ask anew.`,
    );
  }
}

/** Another process was first to use the approval, or its time ran out. */
export class ApprovalGone extends HailError {
  constructor(approval: string) {
    super("refused", `approval ${approval} has been used, or has ended, so nothing more runs. Do not retry.`);
  }
}
