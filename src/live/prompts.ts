import { settlesWithin } from "../base/async.ts";
import { HailError } from "../base/errors.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Journal } from "../store/journal.ts";
import {
  confirmPrompt,
  forgetPrompt,
  type LiveSession,
  recordPrompt,
  sentPrompt,
} from "../store/live_sessions.ts";
import type { PromptRefusal, SessionDriver, SessionPrompt } from "./driver.ts";
import { heldWords } from "./needs.ts";

const ACCEPT_LIMIT_MS = 10_000;
/** How long the sender of a prompt to an idle session waits for it to begin. pi takes 5 s to give one up. */
const BEGIN_LIMIT_MS = 8000;
/** How many prompts a session may still refuse after it has taken them. */
const REMEMBERED = 64;

/** A prompt that the session provably did not take. */
export class PromptRefused extends HailError {}

export class SessionBusy extends PromptRefused {}

export interface LivePrompt extends Omit<SessionPrompt, "id"> {
  /** Given by an asker, which finds out in the transcript what becomes of the prompt. */
  readonly id?: string;
  /** A prompt that comes again with the same one is not sent again, even by another daemon. */
  readonly ref?: string;
}

/** Not `temporary`, on which a script would send the prompt a second time. */
function unconfirmed(name: string): HailError {
  const advice = "Look whether it arrived before you send it again.";
  return new HailError("could_not_run", `${name} did not confirm the prompt. ${advice}`);
}

/** Whether the session has taken a prompt with this `ref`. Throws if one was sent, and its fate is not known. */
export function wasTaken(journal: Journal, ref: string | undefined, name: string): boolean {
  const earlier = ref === undefined ? undefined : sentPrompt(journal, ref);
  if (earlier && !earlier.isTaken) throw unconfirmed(name);
  return earlier !== undefined;
}

function refusalError(session: LiveSession, { isBusy, isHeld, reason }: PromptRefusal): PromptRefused {
  const { name } = session;
  if (isHeld) return new PromptRefused("temporary", `${heldWords(session)} Nothing was sent.`);
  return isBusy
    ? new SessionBusy(
      "temporary",
      `${name} is in the middle of a turn, so nothing was sent. Try again after it.`,
    )
    : new PromptRefused("could_not_run", `${name} did not take the prompt: ${maskedExcerpt(reason, 300)}`);
}

interface Recipient {
  readonly session: LiveSession;
  readonly isWorking: boolean;
  readonly driver: SessionDriver;
  readonly journal: Journal;
}

/** The prompts that hail sends to one session. */
export class Prompts {
  /** By id, those that have not shown up in the transcript yet. */
  readonly #sent = new Map<string, LivePrompt>();
  /** By id, what ends a sender's wait for its prompt to begin. It is given the problem of one that did not. */
  readonly #starts = new Map<string, (problem?: string) => void>();
  #unconfirmed = 0;

  constructor(readonly link: Recipient) {}

  /** Resolves once the session has taken the prompt. An idle one must also begin it, since it may yet refuse. */
  async send(prompt: LivePrompt): Promise<void> {
    if (prompt.id !== undefined || this.link.isWorking || this.#starts.size > 0) {
      return await this.#handOver(prompt);
    }
    const [id, start] = [randomHex(16), Promise.withResolvers<string | undefined>()];
    this.#starts.set(id, start.resolve);
    try {
      await this.#handOver({ ...prompt, id });
      if (!this.#sent.has(id)) start.resolve(undefined);
      const problem = await settlesWithin(start.promise, BEGIN_LIMIT_MS) ? await start.promise : undefined;
      if (problem) throw new PromptRefused("could_not_run", problem);
    } finally {
      this.#starts.delete(id);
    }
  }

  async #handOver(prompt: LivePrompt): Promise<void> {
    const { session: { id: session, name }, isWorking, driver, journal } = this.link;
    const { id = randomHex(16), ref, ...rest } = prompt;
    if (wasTaken(journal, ref, name)) return;
    if (prompt.ifBusy === "refuse" && (isWorking || this.#unconfirmed > 0)) {
      throw refusalError(this.link.session, { isBusy: true, reason: "" });
    }
    if (ref !== undefined) recordPrompt(journal, ref, session);
    this.#sent.set(id, prompt);
    if (this.#sent.size > REMEMBERED) this.#sent.delete(this.#sent.keys().next().value!);
    this.#unconfirmed++;
    const verdict = (async () => await driver.prompt({ ...rest, id }))().catch(() => null);
    const refusal = await settlesWithin(verdict, ACCEPT_LIMIT_MS) ? await verdict : null;
    this.#unconfirmed--;
    if (refusal === null) throw unconfirmed(name);
    if (refusal) {
      this.fail(id);
      throw refusalError(this.link.session, refusal);
    }
    if (ref === undefined) return;
    try {
      confirmPrompt(journal, ref);
    } catch {
      // A prompt that has arrived must not look as if it had failed.
      journal.defer(() => confirmPrompt(journal, ref));
    }
  }

  /** The ids of those that were to wait for a turn or to join one, and have not shown up. */
  get waiting(): string[] {
    return [...this.#sent].filter(([, { ifBusy }]) => ifBusy !== "refuse").map(([id]) => id);
  }

  /** The same by their exact words. */
  get waitingTexts(): string[] {
    return this.waiting.map((id) => this.#sent.get(id)!.text);
  }

  /** A prompt has shown up in the transcript. A program may not keep its id. */
  arrived({ request, text }: { readonly request?: string; readonly text: string }): void {
    const id = request ?? [...this.#sent].find(([, sent]) => text.includes(sent.text.trim()))?.[0] ?? "";
    this.#sent.delete(id);
    this.#starts.get(id)?.();
  }

  /** For a session that is no longer shared or connected, where a prompt runs unseen. */
  loseSight(): void {
    this.#sent.clear();
    for (const endWait of this.#starts.values()) endWait();
  }

  /** The prompt did not run, so it may be sent again. Returns its text, unless an earlier daemon sent it. */
  fail(id: string, problem?: string): string | undefined {
    this.#starts.get(id)?.(problem);
    const { text, ref } = this.#sent.get(id) ?? {};
    this.#sent.delete(id);
    if (ref !== undefined) forgetPrompt(this.link.journal, ref);
    return text;
  }
}
