import { HailError, messageOf } from "../base/errors.ts";
import { type JsonObject, stringAt } from "../base/text/json.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { visibleQuotation, visibleText } from "../base/text/quoting.ts";
import { sha256 } from "../base/text/sha256.ts";
import type { Services } from "../core/services.ts";
import { askForApproval } from "../decisions/approvals/approval_question.ts";
import type { Link } from "./link.ts";

const MOST_OPEN = 16;

/**
 * Mirrors one session's permission prompts as questions. The prompt stays on its terminal, so where the person gives
 * no answer, none is sent.
 */
export class PermissionPrompts {
  readonly #open = new Map<string, AbortController>();
  readonly #asking = new Set<Promise<void>>();

  constructor(readonly link: Link, readonly services: Omit<Services, "config">) {}

  take({ ask, askDone }: JsonObject): void {
    this.#withdraw(stringAt(askDone, "requestId") ?? "", "it was settled in the terminal");
    if (!this.link.session.isShared) return void this.withdrawAll("its session is no longer shared");
    const requestId = stringAt(ask, "requestId");
    if (requestId === undefined || this.#open.has(requestId) || this.#open.size >= MOST_OPEN) return;
    const withdrawn = new AbortController();
    this.#open.set(requestId, withdrawn);
    const asking = this.#ask(requestId, ask, withdrawn.signal)
      .catch((error) =>
        withdrawn.signal.aborted || this.services.warn(`a prompt stays in its terminal: ${messageOf(error)}`)
      )
      .then(() => void this.#asking.delete(asking));
    this.#asking.add(asking);
  }

  #withdraw(requestId: string, reason: string): void {
    this.#open.get(requestId)?.abort(new HailError("interrupted", reason));
    this.#open.delete(requestId);
  }

  /** Resolves once each open question is recorded as withdrawn. */
  async withdrawAll(reason: string): Promise<void> {
    for (const requestId of this.#open.keys()) this.#withdraw(requestId, reason);
    await Promise.all(this.#asking);
  }

  async #ask(requestId: string, ask: unknown, signal: AbortSignal): Promise<void> {
    const { name, thread, dir: folder } = this.link.session;
    const [title, message = "", tool, value = ""] = ["title", "message", "toolName", "value"].map((key) =>
      stringAt(ask, key)
    );
    const details = message.includes(value) ? message : `${message}\n${value}`;
    const question = {
      title: `${name}: ${maskedExcerpt(visibleText(title ?? `Allow ${tool ?? "this"}?`), 60)}`,
      text: visibleQuotation(details),
      yes: "Allow",
      asker: "pi",
      thread,
      folder,
      timeoutSeconds: 0,
      isOnTerminalToo: true,
      subject: { agent: `live:${name}`, mode: "permission", thread, message_sha256: sha256(details) },
    };
    const isApproved = await askForApproval(question, this.services, signal);
    await this.link.connection.send({ answer: { requestId, value: isApproved ? "allow" : "deny" } });
  }
}
