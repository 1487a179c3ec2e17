// An agent's server may end at any time, so no process holds the owner gate's question. It stands until the gate
// expires, and its answer is in the journal for whichever process takes the retry.

import { HailError, messageOf } from "../../base/errors.ts";
import { type HumanSettings, loadHumanSettings } from "../../config/human.ts";
import { PERSON, UNKNOWN_AGENT } from "../../config/names.ts";
import type { Services } from "../../core/services.ts";
import { approvalDraft } from "../../decisions/approvals/approval_question.ts";
import { ChannelClosed } from "../../decisions/channel.ts";
import { reportToHerdr } from "../../decisions/herdr.ts";
import { composeQuestion, createQuestion } from "../../decisions/open_question.ts";
import { transportsFor } from "../../decisions/transports.ts";
import { waitForAnswer } from "../../decisions/wait_for_answer.ts";
import type { Challenge } from "../../store/challenges.ts";
import { isOpen, readDecision, setHolder, setProblem } from "../../store/decisions.ts";
import { masked } from "../../store/messages.ts";
import { readQuestion } from "../../store/questions.ts";
import { type GatedChange, headline, shownToOwner } from "./change.ts";

/** For how long a gated call waits until the messengers have the question. The daemon goes on trying after that. */
const SENDING_MS = 3000;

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

/** Gives the challenge a question, or else a problem. */
export async function askOwner(
  { id, sender, expires }: Challenge,
  change: GatedChange,
  given: Services,
  settings: HumanSettings,
): Promise<void> {
  const services = { ...given, settings };
  const journal = services.journal();
  const draft = approvalDraft({
    decision: id,
    title: `Owner gate: ${headline(change)}`,
    text: shownToOwner(change),
    asker: sender === PERSON ? "hail" : sender === UNKNOWN_AGENT ? "agent" : sender,
    yes: "Approve",
    no: "Deny",
    timeoutSeconds: Math.max(1, Math.ceil(expires - journal.clock.now())),
  }, settings);
  try {
    const question = await composeQuestion(draft, services).catch((error) => {
      if (!(error instanceof ChannelClosed) || error.channel === "afk") throw error;
      // An agent cannot ask this in its own interface, so for a person who is here it waits at the terminal.
      const transports = settings.approveVia.includes("terminal") ? ["local" as const] : undefined;
      return composeQuestion({ ...draft, transports, channel: "messenger" }, services);
    });
    journal.transaction(() => {
      const request = { ...question.request, relayOpening: question.opening };
      createQuestion(journal, { ...question, request });
      // From here on, the death of this process must not cancel the gate.
      setHolder(journal, id, null);
    });
    await reportToHerdr(question.id, question.request, services);
  } catch (error) {
    setProblem(journal, id, masked(messageOf(error)));
  }
}

/** Sees that a daemon runs to send an open question and take its answer. One that has died is started again. */
export async function ensureListener(id: string, services: Services, signal: AbortSignal): Promise<void> {
  const limit = performance.now() + SENDING_MS;
  await waitForAnswer(
    id,
    // A warning can name the owner's chat and settings, which are not for the agent.
    { ...services, warn() {} },
    signal,
    (_, deliveries) =>
      performance.now() > limit ||
      deliveries.every(({ transport, state }) => transport === "page" || state !== "queued"),
  );
}

/** Clears Herdr's mark for each of these challenges that has since closed. */
export async function reportEndedQuestions(earlier: readonly Challenge[], services: Services): Promise<void> {
  const journal = services.journal();
  for (const { id, question } of earlier) {
    if (question === undefined || isOpen(readDecision(journal, id)!)) continue;
    const settings = await settingsForAsking(services);
    if (settings instanceof HailError) return;
    await reportToHerdr(question, readQuestion(journal, question)!.request, { ...services, settings });
  }
}
