// The owner's one-time code: how it is made, checked and sent.

import { randomInt, timingSafeEqual } from "node:crypto";
import { orAfter } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { isInside } from "../../base/platform.ts";
import { countBytes } from "../../base/text/characters.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { splitToFit } from "../../base/text/split_text.ts";
import { utcTime } from "../../base/text/times.ts";
import { absolutePath, type Environment, hailHome } from "../../config/environment.ts";
import { requestNtfy } from "../../messengers/ntfy.ts";
import type { Challenge } from "../../store/challenges.ts";
import { codeFile } from "../../store/settle.ts";
import { resolvePath } from "../project_path.ts";
import { type CodeHash, type GatedChange, shownToOwner } from "./change.ts";
import type { GateSettings } from "./settings.ts";

/** ntfy takes a longer message for an attachment, which not every server allows. */
const NTFY = { bytes: 4000, messages: 12, seconds: 5 };

/** Its message is for the agent, so it names neither the folder nor the topic. */
export class Undelivered extends HailError {
  constructor(message: string, readonly mayHaveSentSome = false) {
    super("other", message);
  }
}

function writeCodeFile(text: string, id: string, folder: string, environment: Environment): void {
  const homes = {
    HAI_HOME: absolutePath(environment.variables.HAI_HOME || "~/.hai", environment),
    HAIL_HOME: hailHome(environment),
  };
  const real = (path: string): string => resolvePath("/", path) ?? path;
  for (const [name, home] of Object.entries(homes)) {
    if (!isInside(real(home), real(folder))) continue;
    throw new Undelivered(`HAI_OWNER_HOME is inside ${name}, where agents look. The owner must move it.`);
  }
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    // An agent can learn a file's hash by naming it as evidence, and knows all of this one but the code.
    const salted = `${text}Salt: ${randomHex(32)}\n`;
    Deno.writeTextFileSync(codeFile(folder, id), salted, { createNew: true, mode: 0o600 });
  } catch (error) {
    const [reason] = messageOf(error).split(/ \(os error|:/);
    throw new Undelivered(`its file cannot be written (${reason}). The owner must correct HAI_OWNER_HOME.`);
  }
}

function fitsNtfy(text: string): boolean {
  return countBytes(text) <= NTFY.bytes;
}

async function publish(
  messages: readonly string[],
  title: string,
  { url, topic, token }: GateSettings["ntfy"],
  signal: AbortSignal,
): Promise<void> {
  if (!topic) {
    throw new Undelivered("HAI_OWNER_NTFY_TOPIC is not set. The owner must set it for this server.");
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url) || /[^ -~]/.test(token ?? "")) {
    throw new Undelivered(
      "HAI_OWNER_NTFY_URL or HAI_OWNER_NTFY_TOKEN is malformed. The owner must correct it.",
    );
  }
  if (messages.length > NTFY.messages) {
    throw new Undelivered(`the change would fill more than ${NTFY.messages} ntfy messages. Make it shorter.`);
  }
  const next = "Try again, or have the owner check the HAI_OWNER_NTFY_ variables.";
  for (const [i, body] of messages.entries()) {
    const part = messages.length > 1 ? ` (${i + 1}/${messages.length})` : "";
    const result = await requestNtfy({ url, token }, encodeURIComponent(topic), {
      body,
      redirect: "manual",
      signal: orAfter(signal, NTFY.seconds),
      headers: { title: title + part, priority: "high", tags: "lock" },
    });
    if ("reason" in result) {
      const reason = result.reason.replaceAll(topic, "…");
      throw new Undelivered(`ntfy did not respond (${reason}). ${next}`, i > 0 || result.wasSent);
    }
    // The response's text is not shown, since it repeats the topic and the code.
    if (result.status >= 300) throw new Undelivered(`ntfy answers ${result.status}. ${next}`, i > 0);
  }
}

/** Sends the owner the code with the whole change. Throws `Undelivered`. */
export async function deliverCode(
  { code, challenge, change }: { code: string; challenge: Challenge; change: GatedChange },
  { channel, folder, ntfy }: GateSettings,
  environment: Environment,
  signal: AbortSignal,
): Promise<void> {
  const codeLine = `HAI owner code: ${code}`;
  const howTo = `Expires: ${utcTime(challenge.expires)}\n` +
    "To approve this change, give the agent the code. To deny it, keep the code.\n";
  const shown = shownToOwner(change);
  const whole = `${codeLine}\n${shown}\n${howTo}`;
  if (channel === "file") return writeCodeFile(whole, challenge.id, folder, environment);
  // The code goes last, so that it never arrives without all of the change.
  const messages = fitsNtfy(whole) ? [whole] : [
    ...splitToFit(shown, NTFY.bytes, fitsNtfy),
    `${codeLine}\nIt is for the change in the messages before this one.\n${howTo}`,
  ];
  await publish(messages, `HAI owner gate: ${change.action}`, ntfy, signal);
}

/** Without the characters that are easily mistaken for each other. */
const ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ";
const SHAPE = new RegExp(`^[${ALPHABET}]{8}$`);

/** As `XXXX-XXXX`, however it was typed, or undefined if it cannot be a code. */
export function parseCode(typed: string): string | undefined {
  const bare = typed.toUpperCase().replace(/[^A-Z0-9]/g, "");
  return SHAPE.test(bare) ? `${bare.slice(0, 4)}-${bare.slice(4)}` : undefined;
}

export function newCode(): { readonly code: string; readonly hash: CodeHash } {
  const code = parseCode(Array.from({ length: 8 }, () => ALPHABET[randomInt(ALPHABET.length)]).join(""))!;
  const salt = randomHex(32);
  return { code, hash: { salt, code_hash: sha256(`${salt}:${code}`) } };
}

export function isRightCode(code: string, { salt, code_hash = "" }: CodeHash): boolean {
  const encoder = new TextEncoder();
  const [given, kept] = [encoder.encode(sha256(`${salt}:${code}`)), encoder.encode(code_hash)];
  return given.length === kept.length && timingSafeEqual(given, kept);
}
