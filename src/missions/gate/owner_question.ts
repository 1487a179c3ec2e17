// A question lives as long as its asker, and an agent's server may end at any time. So a detached worker asks,
// `hail _owner-question`. The answer is in the journal, for whichever process takes the retry.

import { pause } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { type HumanSettings, loadHumanSettings } from "../../config/human.ts";
import { PERSON, UNKNOWN_AGENT } from "../../config/names.ts";
import { callerOf } from "../../core/origin.ts";
import type { Services } from "../../core/services.ts";
import { approvalDraft } from "../../decisions/approvals/approval_question.ts";
import { ChannelClosed } from "../../decisions/channel.ts";
import { type Draft, pose, type Posed } from "../../decisions/open_question.ts";
import type { HumanServices } from "../../decisions/services.ts";
import { transportsFor } from "../../decisions/transports.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { type Challenge, readChallenge, tidyChallenges } from "./challenges.ts";
import { type Change, headline, shownToOwner } from "./change.ts";

const LOOK_MS = 400;

export interface QuestionOrder {
  readonly title: string;
  readonly text: string;
  readonly asker: string;
}

/** The person's settings, if an approval could be asked for under them. Otherwise why not. */
export async function settingsForAsking(services: Services): Promise<HumanSettings | HailError> {
  try {
    const settings = await loadHumanSettings(services.environment);
    const kind = { kind: "question", approveVia: settings.approveVia } as const;
    if (settings.host === undefined) transportsFor(kind, [], { ...services, settings });
    return settings;
  } catch (error) {
    if (error instanceof HailError) return error;
    throw error;
  }
}

function noteProblem(journal: Journal, id: string, error: unknown): void {
  journal.run("UPDATE owner_challenges SET problem = ? WHERE id = ?", masked(messageOf(error)), id);
}

/** When this resolves, the challenge has a question, or else a problem. */
export async function startAsking(
  { challenge_id }: Challenge,
  change: Change,
  services: Services,
): Promise<void> {
  const caller = callerOf(services);
  const order: QuestionOrder = {
    title: `Owner gate: ${headline(change)}`,
    text: shownToOwner(change),
    asker: caller === PERSON ? "hail" : caller === UNKNOWN_AGENT ? "agent" : caller,
  };
  // Like the daemon, it needs the messengers' tokens.
  await services.runner.startWorker(["_owner-question", challenge_id], JSON.stringify(order), [])
    .catch((error) => noteProblem(services.journal(), challenge_id, error));
}

/** An agent cannot ask this in its own interface, so for a person who is here it waits at the terminal. */
async function poseAnyway(draft: Draft, services: HumanServices, signal: AbortSignal): Promise<Posed> {
  try {
    return await pose(draft, services, signal);
  } catch (error) {
    if (!(error instanceof ChannelClosed) || error.channel === "afk") throw error;
    const transports = services.settings.approveVia.includes("terminal") ? ["local" as const] : undefined;
    return await pose({ ...draft, transports, channel: "messenger" }, services, signal);
  }
}

/** The worker. It keeps the question open, and then clears the challenge away when that has ended. */
export async function holdQuestion(
  id: string,
  order: QuestionOrder,
  services: Omit<Services, "config">,
  { signal, onAsked }: { readonly signal: AbortSignal; readonly onAsked: () => void },
): Promise<void> {
  const journal = services.journal();
  const challenge = readChallenge(journal, id);
  if (challenge?.status !== "pending" || challenge.question !== null) return onAsked();
  const over = new AbortController();
  const stop = AbortSignal.any([signal, over.signal]);
  let posed: Posed;
  try {
    const settings = await loadHumanSettings(services.environment);
    const timeoutSeconds = Math.max(1, Math.ceil(challenge.expires_ts - journal.clock.now()));
    const draft = approvalDraft({ ...order, yes: "Approve", no: "Deny", timeoutSeconds }, settings);
    posed = await poseAnyway(draft, { ...services, settings }, stop);
  } catch (error) {
    noteProblem(journal, id, error);
    return onAsked();
  }
  journal.run("UPDATE owner_challenges SET question = ? WHERE id = ?", posed.id, id);
  onAsked();
  const asking = posed.outcome.catch((error) => noteProblem(journal, id, error)).finally(posed.release);
  try {
    while (!signal.aborted && !hasEnded(journal, id)) await pause(LOOK_MS, signal);
  } finally {
    over.abort(new HailError("other", "the change was settled in another way"));
    await asking;
  }
}

function hasEnded(journal: Journal, id: string): boolean {
  tidyChallenges(journal);
  return readChallenge(journal, id)?.status !== "pending";
}
