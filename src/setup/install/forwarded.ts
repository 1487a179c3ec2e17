import type { Variables } from "../../config/environment.ts";
import { RUN_TAGS } from "../../runner/spawn_context.ts";

/** What a client must pass on for its server to stand where the client stands. */
export const FORWARDED: readonly string[] = [
  ...["HAIL_SELF", "HAIL_THREAD", "HAIL_HOP", "HAIL_MODE", "HAIL_HOME", "HAIL_CONFIG"],
  RUN_TAGS,
  "SSH_AUTH_SOCK",
];

/** The forwarded variables as an entry's `env`, in a client's own spelling. */
export function forwarding(placeholder: (name: string) => string): Record<string, string> {
  return Object.fromEntries(FORWARDED.map((name) => [name, placeholder(name)]));
}

/** What the server should see. A client turns an unset variable into nothing, or leaves its placeholder. */
export function serverVariables(given: Variables, fallbackIdentity: string | undefined): Variables {
  const variables = Object.fromEntries(
    Object.entries(given).filter(([name, value = ""]) =>
      !FORWARDED.includes(name) || !/^(\$\{[^}]*\})?$/.test(value)
    ),
  );
  return { HAIL_SELF: fallbackIdentity, ...variables };
}
