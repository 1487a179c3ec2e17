import { messageOf } from "../base/errors.ts";

const ADDRESS_WORDS =
  /(?:fetch failed: |error sending request )(?:from \S+ )?(?:for (?:url )?)?|\(?https?:\/\/\S+ ?/g;

let client: Deno.HttpClient | undefined;

/** Deno sends a POST again, unasked, if a reused connection drops. On a new connection it does not. */
export function unpooledClient(): Deno.HttpClient {
  return client ??= Deno.createHttpClient({ poolMaxIdlePerHost: 0 });
}

/** The words of a failed `fetch` and its causes, without the address, which may hold a token. */
export function networkReason(error: unknown): string {
  const words: string[] = [];
  for (let at = error; at !== undefined && words.length < 5;) {
    words.push(messageOf(at));
    at = at instanceof Error ? at.cause : undefined;
  }
  return words.join(": ").replace(ADDRESS_WORDS, "").trim();
}

/** Whether the failure came before any of the request was sent. */
export function neverConnected(reason: string): boolean {
  return /\(Connect\)|dns error|connection refused/i.test(reason);
}
