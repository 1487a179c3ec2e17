import type { AgentQuestion, PermissionPrompt } from "../agents/permissions.ts";
import { until } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { visibleText } from "../base/text/quoting.ts";
import { loadHumanSettings } from "../config/human.ts";
import { LIVE_PREFIX } from "../config/names.ts";
import type { HumanServices, Services } from "../core/services.ts";
import { answerIn, questionDraft } from "../decisions/agent_question.ts";
import { askForApproval, permissionSubject, promptSource } from "../decisions/approvals/approval_question.ts";
import { isAfk } from "../decisions/away_status.ts";
import { askWherePersonIs } from "../decisions/follow_presence.ts";
import { type HeldQuestion, openQuestion, type QuestionDraft } from "../decisions/open_question.ts";
import { storedQuotation } from "../decisions/prompt_text.ts";
import type { LiveSession } from "../store/live_sessions.ts";
import { isDeclined } from "../store/question_outcome.ts";

const MOST_OPEN = 16;

/** The question follows the person to their phone. Where no messenger may be told, it still waits in the journal. */
async function openBesideTerminal(
  draft: QuestionDraft,
  services: HumanServices,
  signal: AbortSignal,
): Promise<HeldQuestion> {
  // Nothing may be asked of a person who is afk, but the dialog will still be open when they are back.
  await until(() => !isAfk(services.environment) || undefined, signal);
  signal.throwIfAborted();
  return await askWherePersonIs(
    { ...draft, transports: [...services.settings.transports, "local"] },
    services,
    signal,
  )
    .catch(() => openQuestion({ ...draft, transports: ["local"], channel: "messenger" }, services, signal));
}

/**
 * Mirrors one session's permission prompts, questions and plans as decisions. Each stays in its terminal, so it has no
 * deadline, and where the person gives no answer, none is sent.
 */
export class Dialogs {
  readonly #open = new Map<AbortController, Promise<unknown>>();

  constructor(
    readonly link: { readonly session: LiveSession },
    readonly services: Omit<Services, "config">,
  ) {}

  /** Resolves once each open decision is recorded as withdrawn. */
  async withdrawAll(reason: string): Promise<void> {
    for (const withdrawal of this.#open.keys()) withdrawal.abort(new HailError("interrupted", reason));
    await Promise.all(this.#open.values());
  }

  #mirror<T>(ask: (signal: AbortSignal) => Promise<T>, closed: AbortSignal): Promise<T | undefined> {
    if (closed.aborted || this.#open.size >= MOST_OPEN) return Promise.resolve(undefined);
    const withdrawal = new AbortController();
    const { signal } = withdrawal;
    const onClosed = (): void =>
      withdrawal.abort(new HailError("interrupted", "it was answered or closed in the terminal"));
    closed.addEventListener("abort", onClosed, { signal });
    const answer = ask(signal)
      // An answer that crossed the dialog's closing must not reach the next dialog.
      .then((given) => signal.aborted ? undefined : given)
      .catch((error) => {
        if (!signal.aborted) this.services.warn(`a prompt stays in its terminal: ${messageOf(error)}`);
        return undefined;
      })
      .finally(() => (this.#open.delete(withdrawal), closed.removeEventListener("abort", onClosed)));
    this.#open.set(withdrawal, answer);
    return answer;
  }

  permission(prompt: PermissionPrompt, closed: AbortSignal): Promise<boolean | undefined> {
    const { name, program, thread, dir: folder } = this.link.session;
    return this.#mirror(async (signal) => {
      const question = {
        title: `${name}: Allow ${maskedExcerpt(visibleText(prompt.tool), 60)}?`,
        text: storedQuotation(prompt, folder),
        source: promptSource(prompt, folder),
        yes: "Allow",
        asker: program,
        thread,
        folder,
        timeoutSeconds: 0,
        open: openBesideTerminal,
        subject: permissionSubject(prompt, { agent: LIVE_PREFIX + name, thread }),
      };
      return await askForApproval(question, this.services, signal);
    }, closed);
  }

  question(asked: AgentQuestion, closed: AbortSignal): Promise<string | false | undefined> {
    const { name, program: agent, thread, dir: folder } = this.link.session;
    return this.#mirror(async (signal) => {
      const draft = questionDraft({ ...asked, title: `${name}: ${asked.title}` }, { agent, thread, folder });
      const human = { ...this.services, settings: await loadHumanSettings(this.services.environment) };
      const held = await openBesideTerminal({ ...draft, timeoutSeconds: 0 }, human, signal);
      const outcome = await held.outcome.finally(held.release);
      return isDeclined(outcome) ? false : answerIn(outcome, asked, held.request);
    }, closed);
  }
}
