// Web Push (RFC 8030, 8291 and 8292). The browser maker's service carries a push, and cannot read it.

import { buildPushPayload, encryptNotification } from "@block65/webcrypto-web-push";
import { orAfter } from "../base/async.ts";
import { stringAt } from "../base/text/json.ts";
import { pageAddress } from "../store/deliveries.ts";
import type { Journal } from "../store/journal.ts";
import type { PushReport, WebPushSubscription } from "../store/push_subscriptions.ts";
import { networkReason, neverConnected, unpooledClient } from "./network.ts";
import { vapidKey } from "./vapid_key.ts";

const LIMIT_SECONDS = 20;
const LONGEST_ENDPOINT = 4000;
/** For a rate limit that names no time, and the most that is waited for one that does. */
const LIMITED_SECONDS = { usual: 5, longest: 3600 };
const RENEW = "Open the page on that device, and turn alerts off and on under Settings.";

export interface OutgoingPush {
  /** At most 3,993 bytes as JSON. */
  readonly data: Readonly<Record<string, string>>;
  /** How long the service keeps it for a phone that is off. */
  readonly keepSeconds: number;
}

/** `unavailable` may be tried again without risk of a second copy. `uncertain` may have arrived. */
export interface PushResult extends PushReport {
  readonly state: "accepted" | "unavailable" | "refused" | "uncertain";
  readonly waitSeconds?: number;
}

/** The subscription that a browser has sent, or undefined unless hail can push to it. */
export async function readSubscription(given: unknown): Promise<WebPushSubscription | undefined> {
  const url = URL.parse(stringAt(given, "endpoint") ?? "");
  if (url?.protocol !== "https:" || url.username || url.password || url.href.length > LONGEST_ENDPOINT) {
    return undefined;
  }
  const keyAt = (name: string): string => stringAt(given, "keys", name) ?? "";
  const subscription = { endpoint: url.href, keys: { p256dh: keyAt("p256dh"), auth: keyAt("auth") } };
  // Only using a key shows that it is a point on the curve.
  return await encryptNotification({ ...subscription, expirationTime: null }, new Uint8Array())
    .then(() => subscription, () => undefined);
}

/** Who sends the push. Apple refuses a subject that is not a URL or a mailto, or that names localhost. */
function subjectOf(journal: Journal): string {
  const page = URL.parse(pageAddress(journal) ?? "");
  return page?.protocol === "https:" && page.hostname.endsWith(".ts.net")
    ? page.origin
    : "mailto:hail@example.com";
}

function resultOf({ ok, status, headers }: Response, service: string): PushResult {
  if (ok) return { state: "accepted" };
  const said = `${service} answers ${status}`;
  if (status === 404 || status === 410) {
    const problem = `${service} has dropped its subscription. Open the page on that device to renew it.`;
    return { state: "unavailable", isGone: true, problem };
  }
  if (status === 408 || status === 429 || status >= 500) {
    const asked = Number(headers.get("retry-after")) || (status === 429 ? LIMITED_SECONDS.usual : 0);
    return {
      state: "unavailable",
      problem: `${said}.`,
      waitSeconds: Math.min(asked, LIMITED_SECONDS.longest),
    };
  }
  const redirect = status < 400 ? ", and hail follows no redirect" : "";
  return { state: "refused", problem: `${said}${redirect}. ${RENEW}` };
}

/** Returns the function that makes the request, exactly once. That never throws, and names only the endpoint's host. */
export async function preparePush(
  journal: Journal,
  subscription: WebPushSubscription,
  { data, keepSeconds }: OutgoingPush,
): Promise<(signal: AbortSignal) => Promise<PushResult>> {
  // The library refuses an endpoint that is not https. A lower urgency would let Android hold a push while it dozes.
  const request = await buildPushPayload(
    { data, options: { ttl: Math.ceil(keepSeconds), urgency: "high" } },
    { ...subscription, expirationTime: null },
    { ...await vapidKey(journal.home), subject: subjectOf(journal) },
  );
  const service = `the push service at ${new URL(subscription.endpoint).host}`;
  return async (signal) => {
    try {
      const response = await fetch(subscription.endpoint, {
        ...request,
        redirect: "manual",
        client: unpooledClient(),
        signal: orAfter(signal, LIMIT_SECONDS),
      });
      await response.body?.cancel().catch(() => {});
      return resultOf(response, service);
    } catch (error) {
      const reason = networkReason(error);
      return neverConnected(reason)
        ? { state: "unavailable", problem: `${service} cannot be reached (${reason}).` }
        : {
          state: "uncertain",
          problem: `${service} did not respond (${reason}). The push was not sent again.`,
        };
    }
  };
}
