import type { Asks, Verdict } from "./asks.ts";
import { type Fields, fieldsOf, stringOf } from "../common/fields.ts";
import { warnOnce } from "./memory.ts";
import type { Context, Pi } from "./pi.ts";
import { clip } from "../common/text.ts";

const SERVICE = Symbol.for("@gotgenes/pi-permission-system:service");
const SERVICES_BY_SESSION = Symbol.for("@gotgenes/pi-permission-system:session-services");
/** The name that the fork's users already have in `promptAnswerers`. */
const ANSWERER = "pi-hail";
const SHOWN_LIMIT = 100_000;

interface Answerer {
  /** False if the prompt has gone, or this answerer has no authority. */
  answer(requestId: string, verdict: Verdict): boolean;
  dispose(): void;
}

interface Service {
  registerPromptAnswerer?(name: string): Answerer;
}

function findService(sessionId: string): Service | undefined {
  const published = globalThis as { [SERVICE]?: Service; [SERVICES_BY_SESSION]?: Map<string, Service> };
  return published[SERVICES_BY_SESSION]?.get(sessionId) ?? published[SERVICE];
}

function shown(value: unknown): string | undefined {
  return typeof value === "string" ? clip(value, SHOWN_LIMIT) : undefined;
}

/** Mirrors the prompts of pi-permission-system, and answers them where it is the fork that allows that. */
export class PermissionSystem {
  readonly #context: Context;
  readonly #asks: Asks;
  readonly #unsubscribers: (() => void)[];
  #service?: Service;
  #answerer?: Answerer;
  #isShared = false;

  constructor({ events }: Pi, context: Context, asks: Asks) {
    this.#context = context;
    this.#asks = asks;
    this.#unsubscribers = [
      events.on("permissions:ready", () => this.#look()),
      events.on("permissions:ui_prompt", (prompt) => this.#onPrompt(fieldsOf(prompt))),
      events.on("permissions:decision", (decision) => this.#onDecision(fieldsOf(decision))),
    ];
  }

  setShared(isShared: boolean): void {
    this.#isShared = isShared;
    if (isShared) this.#look();
  }

  close(): void {
    for (const unsubscribe of this.#unsubscribers) unsubscribe();
    this.#answerer?.dispose();
  }

  /** Either extension may start first. */
  #look(): void {
    const service = findService(this.#context.sessionManager.getSessionId());
    if (service !== this.#service) {
      this.#answerer?.dispose();
      this.#service = service;
      this.#answerer = service?.registerPromptAnswerer?.(ANSWERER);
    }
    if (!service || this.#answerer || !this.#isShared) return;
    warnOnce(this.#context, "phone approvals need @schuettc/pi-permission-system, or hail's own gate.");
  }

  #onPrompt(prompt: Fields): void {
    this.#look();
    const requestId = stringOf(prompt.requestId);
    if (!requestId || !this.#answerer) return;
    const [surface, value, toolName] = [prompt.surface, prompt.value, prompt.toolName].map(shown);
    const title = `Allow ${toolName ?? surface ?? "this"}?`;
    const message = shown(prompt.message) ?? value ?? "";
    this.#asks.open({ requestId, title, message, toolName, surface, value }, (verdict) => {
      if (this.#answerer?.answer(requestId, verdict)) {
        return this.#asks.close(requestId, verdict === "allow", "phone");
      }
      warnOnce(this.#context, `the phone's answer was not taken. Is "${ANSWERER}" in promptAnswerers?`);
    });
  }

  #onDecision({ requestId, result, decidedBy }: Fields): void {
    const { kind, name } = fieldsOf(decidedBy);
    const by = kind === "answerer" && name === ANSWERER ? "phone" : "mac";
    this.#asks.close(stringOf(requestId) ?? "", result === "allow", by);
  }
}
