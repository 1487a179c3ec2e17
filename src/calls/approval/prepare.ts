import { HailError } from "../../base/errors.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { loadHumanSettings } from "../../config/human.ts";
import type { Services } from "../../core/services.ts";
import { type Approval, lookAtApproval, openApprovals, whyEnded } from "../../store/approvals.ts";
import { audit } from "../../store/audit.ts";
import { followClock } from "../../store/clock.ts";
import { addDecision, hasHolder, isOpen } from "../../store/decisions.ts";
import type { Journal } from "../../store/journal.ts";
import { payloadPath, readPayload, recordPayload, writePayload } from "../../store/payloads.ts";
import { settle } from "../../store/settle.ts";
import { entryOf, subjectOf } from "../admit.ts";
import type { CallSettings } from "../call_settings.ts";
import { type CallRequest, fingerprintOf, type FrozenCall } from "../frozen_call.ts";
import type { Plan } from "../plan.ts";
import { digestOf, refInUse } from "../tasks/refs.ts";
import { type Preview, previewOf } from "./preview.ts";

const MOST_OPEN = 32;

/** What an approval is bound to, as it is stored. Its digest is in the journal, so its keys must not change. */
interface StoredRequest {
  readonly request: CallRequest;
  readonly settled: Omit<FrozenCall, "approval" | "digest" | "settings"> & { readonly terms: CallSettings };
  readonly preview: Preview;
}

export interface Prepared {
  readonly approval: Approval;
  readonly preview: Preview;
  /** Runs once the approval is given, and not before. */
  readonly request: CallRequest;
}

function freeze(plan: Plan): StoredRequest {
  const { agent, origin, request, fresh: { history } } = plan;
  // Whoever runs it may be in another folder.
  const settings = { ...plan.settings, cwd: plan.folder };
  return {
    request,
    settled: {
      agent: agent.name,
      fingerprint: fingerprintOf(agent),
      origin: { ...origin, mode: "execute" },
      terms: settings,
      history: history.text,
      historyAttachments: history.attachments,
    },
    preview: previewOf({ ...plan, settings }),
  };
}

/** The open approval with all that it is bound to. Throws a refusal if it has ended, or its file was changed. */
export function readPrepared(journal: Journal, id: string): Prepared {
  const payload = { kind: "approval", id: lookAtApproval(journal, id).id } as const;
  const text = readPayload(journal, payload) ?? "";
  const approval = lookAtApproval(journal, id);
  if (!isOpen(approval)) throw whyEnded(approval);
  const digest = sha256(text);
  if (digest !== approval.subject.request_sha256) {
    const path = payloadPath(journal, payload);
    throw new HailError("refused", `${path} is not as it was prepared, so it will not run. Ask anew.`);
  }
  const { request, settled: { terms: settings, ...settled }, preview }: StoredRequest = JSON.parse(text);
  // A file of format 7 is bound to what the person is shown of it.
  const released = settled.history === undefined && { history: preview.background, shown: preview.facts };
  const frozen = { ...settled, ...released, settings, approval: id, digest };
  return { approval, preview, request: { ...request, frozen } };
}

/** The open approval of an earlier try with the request's ref. Throws if that ref is another request's. */
function earlierTry(journal: Journal, request: CallRequest, sender: string): string | undefined {
  const earlier = openApprovals(journal).find(({ subject: { ref } }) =>
    ref !== undefined && ref === request.ref
  );
  if (!earlier) return undefined;
  const frozen = readPrepared(journal, earlier.id).request;
  if (digestOf(frozen, earlier.sender) !== digestOf(request, sender)) throw refInUse(request.ref!);
  return earlier.id;
}

/** A yes whose call could not start stands. Once its caller has asked anew, it would run the request a second time. */
function endUnusedYeses(journal: Journal, request: CallRequest, sender: string): void {
  for (const approval of openApprovals(journal)) {
    if (approval.state !== "approved" || hasHolder(journal, approval)) continue;
    const stored = readPayload(journal, { kind: "approval", id: approval.id }) ?? "";
    if (sha256(stored) !== approval.subject.request_sha256) continue;
    const earlier: StoredRequest = JSON.parse(stored);
    if (digestOf(earlier.request, approval.sender) === digestOf(request, sender)) {
      settle(journal, approval.id, "rejected");
    }
  }
}

/** Records a call that has passed the guards, to be run if the person approves it. A retry shares its approval. */
export async function prepare(plan: Plan, services: Services): Promise<Prepared> {
  const { approvalSeconds } = await loadHumanSettings(services.environment);
  const journal = services.journal();
  const id = `a-${randomHex(8)}`;
  const text = JSON.stringify(freeze(plan));
  const { request } = plan;
  const binding = { ref: request.ref, approval: id, request_sha256: sha256(text) };
  const subject = { ...subjectOf(plan, entryOf(request)), ...binding };
  const { sender } = plan.origin;
  const open = journal.transaction(() => {
    const created = followClock(journal);
    const earlier = earlierTry(journal, request, sender);
    if (earlier) return earlier;
    endUnusedYeses(journal, request, sender);
    if (openApprovals(journal).length >= MOST_OPEN) {
      throw new HailError(
        "temporary",
        `${MOST_OPEN} requests wait for approval, which is the most. Do not retry until one has ended: hail approvals`,
      );
    }
    addDecision(journal, {
      id,
      kind: "approval",
      sender,
      subject,
      created,
      expires: created + approvalSeconds,
    });
    audit(journal, "prepared", { name: sender, via: services.face }, subject);
    writePayload(journal, { kind: "approval", id }, text);
    recordPayload(journal, { kind: "approval", id });
    return id;
  });
  return readPrepared(journal, open);
}
