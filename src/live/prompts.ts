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
/** How many prompts a session may still refuse after it has taken them. */
const REMEMBERED = 64;

/** A prompt that the session provably did not take. */
export class PromptRefused extends HailError {}

export interface LivePrompt extends Omit<SessionPrompt, "id"> {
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

function refusalError(name: string, { isBusy, isHeld, reason }: PromptRefusal): PromptRefused {
  if (isHeld) return new PromptRefused("temporary", `${heldWords(name)} Nothing was sent.`);
  return isBusy
    ? new PromptRefused(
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
  #unconfirmed = 0;

  constructor(readonly link: Recipient) {}

  /** Resolves once the session has taken the prompt. */
  async send(prompt: LivePrompt): Promise<void> {
    const { session: { id: session, name }, isWorking, driver, journal } = this.link;
    const { id = randomHex(16), ref, ...rest } = prompt;
    if (wasTaken(journal, ref, name)) return;
    if (prompt.ifBusy === "refuse" && (isWorking || this.#unconfirmed > 0)) {
      throw refusalError(name, { isBusy: true, reason: "" });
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
      throw refusalError(name, refusal);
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
    this.#sent.delete(
      request ?? [...this.#sent].find(([, sent]) => text.includes(sent.text.trim()))?.[0] ?? "",
    );
  }

  /** For a session that is no longer shared, where a prompt runs unseen. */
  loseSight(): void {
    this.#sent.clear();
  }

  /** The prompt did not run, so it may be sent again. Returns its text, unless an earlier daemon sent it. */
  fail(id: string): string | undefined {
    const { text, ref } = this.#sent.get(id) ?? {};
    this.#sent.delete(id);
    if (ref !== undefined) forgetPrompt(this.link.journal, ref);
    return text;
  }
}
