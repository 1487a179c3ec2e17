import type { JsonObject } from "../../base/text/json.ts";
import { parseDuration } from "../../base/text/times.ts";
import { GATE_MODES, type GateMode, ownerFolder } from "../../config/missions.ts";
import type { Services } from "../../core/services.ts";
import { fallbackWarning } from "../given_values.ts";

export const MAX_ATTEMPTS = 3;
const CODE_SECONDS = { usual: 600, least: 30, most: 7 * 86_400 };

export interface GateSettings {
  readonly mode: GateMode;
  readonly channel: "file" | "ntfy";
  readonly codeSeconds: number;
  readonly folder: string;
  readonly ntfy: { readonly url: string; readonly topic?: string; readonly token?: string };
  readonly warnings: readonly string[];
}

/** A faulty variable gives the default and a warning, so a slip never opens the gate. */
export function gateSettings({ config, environment }: Services): GateSettings {
  const warnings: string[] = [];
  const given = (name: string): string | undefined => environment.variables[name]?.trim() || undefined;

  function choice<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
    const word = given(name)?.toLowerCase().replace(/^ack$/, "ack_legacy") ?? choices[0];
    const found = choices.find((at) => at === word);
    if (found) return found;
    warnings.push(fallbackWarning(name, given(name)!, choices[0], `one of: ${choices.join(", ")}`));
    return choices[0];
  }

  function codeSeconds(): number {
    const { usual, least, most } = CODE_SECONDS;
    const text = given("HAI_OWNER_CODE_TTL") ?? String(usual);
    const wanted = parseDuration(text);
    const seconds = wanted === undefined ? usual : Math.min(Math.max(wanted, least), most);
    if (seconds === wanted) return Math.ceil(seconds);
    const valid = `a length of time from ${least} to ${most} seconds, such as 90 or 10m`;
    warnings.push(fallbackWarning("HAI_OWNER_CODE_TTL", text, seconds, valid));
    return seconds;
  }

  const named = choice("HAI_OWNER_GATE", GATE_MODES);
  const mode = config.missions.gate ?? named;
  if (given("HAI_OWNER_GATE") && mode !== named) {
    warnings.push(
      `HAI_OWNER_GATE has no effect, since gate under [missions] is "${mode}". Remove one of them.`,
    );
  }
  return {
    mode,
    channel: choice("HAI_OWNER_CHANNEL", ["file", "ntfy"]),
    codeSeconds: codeSeconds(),
    folder: ownerFolder(environment),
    ntfy: {
      url: given("HAI_OWNER_NTFY_URL") ?? "https://ntfy.sh",
      topic: given("HAI_OWNER_NTFY_TOPIC"),
      token: given("HAI_OWNER_NTFY_TOKEN"),
    },
    warnings,
  };
}

/** For an agent's eyes: it does not say where the codes go. */
export function describeGate({ mode, channel, codeSeconds, ntfy }: GateSettings): JsonObject {
  return {
    mode,
    max_attempts: MAX_ATTEMPTS,
    code_ttl_seconds: codeSeconds,
    ...(mode === "nonce" && { channel }),
    ...(mode === "nonce" && channel === "ntfy" && {
      ntfy_url: ntfy.url.replace(/\/\/[^/]*@/, "//"),
      ntfy_topic_configured: ntfy.topic !== undefined,
    }),
    ...(mode === "ack_legacy" &&
      { warning: "ack_legacy takes the client's word for the owner's approval, so it keeps nobody out." }),
  };
}
