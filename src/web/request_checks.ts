// Who may come in, and what a browser may do with the answer.

import { type Address, isOwnHost, isOwnOrigin, isWelcomePeer } from "../config/listen_address.ts";
import { Refusal } from "./refusal.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses to take a string for markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
};

export function secured(response: Response): Response {
  for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
  return response;
}

/** Throws for a request that may not come in, whoever holds the browser. */
export function checkSource({ headers, method, url }: Request, peer: string, address: Address): void {
  if (!isWelcomePeer(peer, address)) throw new Refusal(403, "Only machines on the tailnet may connect.");
  const host = headers.get("host")?.toLowerCase() ?? "";
  if (!isOwnHost(host, address)) {
    throw new Refusal(421, "This Host is not served. Use the address that hail pair printed.");
  }
  // Another port of this host is the same site, so it gets the cookie. It cannot add a header without asking first.
  const needsHeader = method !== "GET" || new URL(url).pathname.startsWith("/api/");
  if (!isOwnOrigin(headers.get("origin"), host) || (needsHeader && !headers.has("x-hail-page"))) {
    throw new Refusal(403, "Only hail's own page may call this.");
  }
}
