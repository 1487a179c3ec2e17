import { orAfter } from "../base/async.ts";
import { countBytes, excerpt } from "../base/text/characters.ts";
import { parseObject, stringAt, valueAt } from "../base/text/json.ts";
import { splitToFit } from "../base/text/split_text.ts";
import type { NtfySettings } from "../config/messengers.ts";
import {
  type Diagnosis,
  MASKED_REMARK,
  type Messenger,
  MessengerError,
  type OutgoingMessage,
  type Send,
} from "./messenger.ts";
import { networkReason, neverConnected, unpooledClient } from "./network.ts";

/** One byte more, and the server takes a message for an attachment. */
const LONGEST_MESSAGE_BYTES = 4095;
const LIMIT_SECONDS = 20;
/** Its 429 names no time. By default the server allows one more request after this long. */
const REFILL_SECONDS = 5;
/** Its codes for the daily quotas of bandwidth and of messages. */
const QUOTA_CODES: readonly unknown[] = [42905, 42908];
const QUOTA_ADVICE =
  "The quota starts again each day, on ntfy.sh at midnight UTC. Until then, use another transport.";

/** The whole request may be only twice a message's size, so a part is measured as JSON. */
function partsOf(text: string): string[] {
  return splitToFit(text, 4000, (part) => countBytes(JSON.stringify(part)) <= LONGEST_MESSAGE_BYTES);
}

function textOf(outgoing: OutgoingMessage): string {
  const { id, body, from, choices, attachments, isQuestion, isMasked, link } = outgoing;
  return [
    body,
    isMasked && MASKED_REMARK,
    choices.length > 0 && !outgoing.bodyListsChoices &&
    `Choices: ${choices.map(({ label }) => label).join(" | ")}`,
    attachments.length > 0 && `Not sent here: ${attachments.map(({ filename }) => filename).join(", ")}`,
    isQuestion
      ? `Question ${id} from ${from}. ${link ? "Tap to answer." : "It cannot be answered here."}`
      : `From ${from}`,
  ].filter(Boolean).join("\n\n");
}

type NtfyResponse = { readonly status: number; readonly text: string };
/** What came of a request. `wasSent` is false where the failure came before any of it had left. */
type NtfyResult = NtfyResponse | { readonly reason: string; readonly wasSent: boolean };

/** Makes one request to an ntfy server, exactly once: a POST if it has a body. The result never holds the address. */
export async function requestNtfy(
  { url, token }: { readonly url: string; readonly token?: string },
  path: string,
  init: Pick<RequestInit, "signal" | "redirect"> & { body?: string; headers?: Record<string, string> },
): Promise<NtfyResult> {
  try {
    const response = await fetch(`${url.replace(/\/+$/, "")}/${path}`, {
      ...init,
      method: init.body === undefined ? "GET" : "POST",
      client: unpooledClient(),
      headers: { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) },
    });
    return { status: response.status, text: await response.text() };
  } catch (error) {
    const reason = networkReason(error);
    return { reason, wasSent: !neverConnected(reason) };
  }
}

/** Notifications only. Its messages have no sender, so an answer through it could be anybody's. */
export class Ntfy implements Messenger {
  constructor(readonly settings: NtfySettings, private readonly token: string | undefined) {}

  async #fetch(path: string, body: object | undefined, signal: AbortSignal): Promise<NtfyResponse> {
    const { url } = this.settings;
    const init = { body: body && JSON.stringify(body), signal: orAfter(signal, LIMIT_SECONDS) };
    const result = await requestNtfy({ url, token: this.token }, path, init);
    if ("status" in result) return result;
    if (result.wasSent && body) {
      const problem =
        `delivery is uncertain: ntfy did not respond (${result.reason}). It was not sent again.`;
      throw new MessengerError("uncertain", problem);
    }
    throw new MessengerError("unavailable", `ntfy at ${url} cannot be reached (${result.reason}).`);
  }

  async #call(path: string, body: object | undefined, signal: AbortSignal): Promise<string> {
    const { status, text } = await this.#fetch(path, body, signal);
    if (status === 200) return text;
    const { error, code } = parseObject(text) ?? {};
    const said = `ntfy answers ${status} (${excerpt(stringAt(error) ?? "no reason", 200)}).`;
    if (QUOTA_CODES.includes(code)) throw new MessengerError("refused", `${said} ${QUOTA_ADVICE}`);
    if (status === 429) throw new MessengerError("limited", said, REFILL_SECONDS);
    if (status >= 500) throw new MessengerError("unavailable", said);
    throw new MessengerError("refused", `${said} Check [ntfy].`);
  }

  sendsFor(outgoing: OutgoingMessage): Send[] {
    const { topic } = this.settings;
    const parts = partsOf(textOf(outgoing));
    return parts.map((message, i) => async (signal) => {
      const title = (outgoing.title || "hail") + (parts.length > 1 ? ` (${i + 1}/${parts.length})` : "");
      const priority = outgoing.isQuestion ? 4 : 3;
      // As JSON to the root, because a header cannot hold every title.
      await this.#call("", { topic, title, message, click: outgoing.link, priority }, signal);
      return undefined;
    });
  }

  /** Its sends give no post, so there is none to settle. */
  settle(): Promise<void> {
    return Promise.resolve();
  }

  async diagnose(signal: AbortSignal): Promise<Diagnosis> {
    await this.#call("v1/health", undefined, signal);
    const account = parseObject((await this.#fetch("v1/account", undefined, signal)).text);
    if (valueAt(account, "stats", "messages_remaining") === 0) {
      return { state: "fail", detail: `${this.settings.url} takes no more messages today. ${QUOTA_ADVICE}` };
    }
    return { state: "ok", detail: `${this.settings.url} is up. It takes notifications only` };
  }
}
