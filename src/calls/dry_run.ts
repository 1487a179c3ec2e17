import { deliveryOf } from "../agents/prompt_delivery.ts";
import { countBytes, countCharacters } from "../base/text/characters.ts";
import { type JsonObject, orAbsent } from "../base/text/json.ts";
import type { Services } from "../core/services.ts";
import { risksIn } from "../decisions/approvals/risks.ts";
import { announce, warnOfLeftOut } from "./announce.ts";
import { policyRefusal } from "./guards.ts";
import type { Plan } from "./plan.ts";
import type { AskRequest } from "./request.ts";
import { planAsk } from "./routes.ts";

/** What a call would run. The names are those of the JSON output. */
export interface DryRun {
  readonly agent: string;
  readonly host?: string;
  readonly mode: string;
  readonly thread: string;
  readonly hop: number;
  readonly command?: readonly string[];
  readonly script?: string;
  readonly sandbox?: true;
  readonly session?: string;
  readonly cwd?: string;
  readonly worktree?: true;
  readonly timeout: number;
  readonly message_via: "argument" | "stdin" | "file";
  readonly characters: number;
  readonly bytes: number;
  readonly attachments?: readonly { name: string; media_type: string; bytes: number; sha256: string }[];
  readonly schema?: JsonObject;
  readonly check?: string;
  readonly profile?: string;
  readonly mission?: string;
  readonly needs_approval?: true;
  readonly risks?: readonly string[];
  readonly dry_run: true;
  readonly prompt: string;
}

/** Records nothing, and spends no budget. Throws the refusal that the policy would give the call. */
export async function dryRun(request: AskRequest, services: Services): Promise<[DryRun, Plan]> {
  const [plan] = await planAsk(request, services);
  const { agent, origin, mode, settings, fresh, followUp } = plan;
  const { prompt, job, resumed, attachments } = followUp ?? fresh;
  const refusal = policyRefusal(services.config.policy, origin, agent);
  if (refusal) throw refusal;
  announce(plan, services);
  warnOfLeftOut(agent, followUp ?? fresh, services);
  const risks = risksIn(request.message);
  return [{
    agent: agent.name,
    host: agent.host,
    mode,
    thread: origin.thread,
    hop: origin.hop,
    command: agent.target.fixed ? undefined : job.argv,
    script: agent.target.fixed ? undefined : job.script,
    sandbox: job.sandbox && true,
    session: resumed?.id,
    cwd: job.cwd,
    worktree: settings.worktree ? true : undefined,
    timeout: job.timeoutSeconds,
    message_via: deliveryOf(job),
    characters: countCharacters(prompt),
    bytes: countBytes(prompt),
    attachments: orAbsent(
      attachments.map(({ name, mediaType, bytes, sha256 }) => ({
        name,
        media_type: mediaType,
        bytes,
        sha256,
      })),
    ),
    schema: request.schema,
    check: settings.check,
    profile: settings.profile,
    mission: settings.mission?.id,
    needs_approval: settings.needsApproval || undefined,
    risks: risks.length > 0 ? risks : undefined,
    dry_run: true,
    prompt,
  }, plan];
}
