// The settings of the pinned alias: those that lead to the same account as the agent's host, and no other key.

import { Buffer } from "node:buffer";
import { configError } from "../../base/errors.ts";
import { replaceFile } from "../../base/files.ts";
import type { Agent } from "../../config/agent.ts";
import { underEditLock } from "../edit_file.ts";
import { readBytes, realPath } from "../install/files.ts";
import type { PinNames, PublicKey } from "./key.ts";
import { type PinContext, runStep } from "./step.ts";

/** What `ssh -G` prints, by lower-case keyword. */
type Resolved = ReadonlyMap<string, readonly string[]>;

const ACCOUNT = ["HostName", "Port", "User"];
const ROUTE = ["ProxyJump", "ProxyCommand", "HostKeyAlias"];
/** Copied only where the host's differs from what any other name gets. */
const OTHER_KEYWORDS = (
  "UserKnownHostsFile GlobalKnownHostsFile KnownHostsCommand StrictHostKeyChecking CheckHostIP VerifyHostKeyDNS " +
  "HostKeyAlgorithms KexAlgorithms Ciphers MACs AddressFamily BindAddress BindInterface ProxyUseFdpass"
).split(" ");

const ONLY_THIS_KEY = [
  "IdentitiesOnly yes",
  "IdentityAgent none",
  "PKCS11Provider none",
  "PreferredAuthentications publickey",
  "AddKeysToAgent no",
  // A connection that is shared by host and user may be the full key's.
  "ControlMaster no",
  "ControlPath none",
  "RequestTTY no",
  "ForwardAgent no",
  "ForwardX11 no",
  "ClearAllForwardings yes",
];

interface Destination {
  readonly lines: readonly string[];
  /** The keys that other blocks add to the alias. */
  readonly otherFiles: readonly string[];
}

async function resolve(host: string, context: PinContext, options: string[] = []): Promise<Resolved> {
  const flags = options.flatMap((option) => ["-o", option]);
  const { code, stdout, said } = await runStep(["ssh", "-G", ...flags, "--", host], context);
  if (code !== 0) {
    throw configError(`ssh cannot read its settings (${said}). Correct ~/.ssh/config.`);
  }
  const resolved = new Map<string, string[]>();
  for (const [, keyword = "", value = ""] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
    resolved.set(keyword, [...resolved.get(keyword) ?? [], value]);
  }
  return resolved;
}

function valueOf(resolved: Resolved, keyword: string): string | undefined {
  return resolved.get(keyword.toLowerCase())?.[0];
}

function quoted(word: string): string {
  return /^[\w@%+:,./~-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`;
}

/** For a setting in which ssh expands tokens. */
function literal(text: string): string {
  if (!/\$\{|\p{Cc}/u.test(text)) return quoted(text.replaceAll("%", "%%"));
  throw configError(`an SSH config cannot name ${JSON.stringify(text)}. Use a plainer path.`);
}

/** A value of `ssh -G`, as a config has to spell it. */
function spelled(keyword: string, value: string, host: string): string {
  // %n is the name that was typed, which is no longer the host's.
  const named = value.replace(/%[%n]/g, (token) => token === "%n" ? host.replace(/^.*@/, "") : token);
  if (/Command$|^ProxyJump$/.test(keyword)) return named;
  if (keyword === "HostName") return literal(value);
  if (!keyword.endsWith("File")) return quoted(value);
  // `ssh -G` prints a list of paths without their quotes.
  return value.split(/ (?=[/~])/).map(keyword.startsWith("User") ? literal : quoted).join(" ");
}

async function destinationOf(host: string, names: PinNames, context: PinContext): Promise<Destination> {
  const { alias, keyPath } = names;
  const [own, usual] = await Promise.all([resolve(host, context), resolve(`${alias}.unset`, context)]);
  const differing = OTHER_KEYWORDS.filter((keyword) => valueOf(own, keyword) !== valueOf(usual, keyword));
  const linesFor = (keywords: string[]): string[] =>
    keywords.flatMap((keyword) => {
      const value = valueOf(own, keyword);
      return value === undefined ? [] : `${keyword} ${spelled(keyword, value, host)}`;
    });
  const lines = linesFor([...ACCOUNT, ...ROUTE, ...differing]);
  if (!own.has("proxyjump") && !own.has("proxycommand")) lines.push("ProxyCommand none");
  // With the account, since `Match host` goes by it. Naming a key keeps the default ones out of the list.
  const inherited = await resolve(alias, context, [...linesFor(ACCOUNT), "IdentityFile none"]);
  const otherFiles = (inherited.get("identityfile") ?? []).map((file) => file.replaceAll("%%", "%"));
  return { lines, otherFiles: otherFiles.filter((file) => file !== "none" && file !== keyPath) };
}

/** How another machine reaches this account, as far as this one can tell. */
async function destinationHere({ alias }: PinNames, context: PinContext): Promise<Destination> {
  const user = (await runStep(["id", "-un"], context)).stdout.trim();
  const note = `# Correct these if ${alias} is reached another way.`;
  return { lines: [note, `HostName ${Deno.hostname()}`, `User ${quoted(user)}`], otherFiles: [] };
}

/** Without a host, the key is for this machine. */
export function destinationFor({ host }: Agent, names: PinNames, context: PinContext): Promise<Destination> {
  return host ? destinationOf(host, names, context) : destinationHere(names, context);
}

export function aliasLines({ alias }: PinNames, { lines }: Destination, { path, type }: PublicKey): string[] {
  // The older name of PubkeyAcceptedAlgorithms, which every version knows.
  const key = [`IdentityFile ${literal(path)}`, `PubkeyAcceptedKeyTypes ${type}`];
  return [`Host ${alias}`, ...[...lines, ...key, ...ONLY_THIS_KEY].map((line) => `  ${line}`)];
}

/** Throws unless ssh now takes the alias to the host's account, with the key's type alone. */
export async function checkAlias(
  host: string,
  names: PinNames,
  key: PublicKey,
  context: PinContext,
): Promise<void> {
  const [own, pinned] = await Promise.all([resolve(host, context), resolve(names.alias, context)]);
  const types = valueOf(pinned, "PubkeyAcceptedAlgorithms") ?? valueOf(pinned, "PubkeyAcceptedKeyTypes");
  const wrong = types === key.type
    ? [...ACCOUNT, "HostKeyAlias"].find((keyword) => valueOf(own, keyword) !== valueOf(pinned, keyword))
    : "key";
  if (!wrong) return;
  throw configError(
    `ssh gives ${names.alias} the wrong ${wrong}. Check that it reads ${names.sshConfig}, and what else there matches that name.`,
  );
}

// hail's block in ~/.ssh/config. It goes first, because the first value of a setting wins. The rest of the file
// is carried as bytes, whatever its encoding.

function contentOf({ sshConfig }: PinNames): string {
  return Buffer.from(readBytes(realPath(sshConfig)) ?? []).toString("latin1");
}

/** `Host *` at the end gives the lines after the block the reach that they had at the top of the file. */
export function blockOf({ agent }: PinNames, host: string, aliasLines: readonly string[]): string[] {
  return [`# hail pin ${agent}, on ${host}`, ...aliasLines, "Host *", `# end of hail pin ${agent}`];
}

function findBlock(content: string, names: PinNames): { host: string; rest: string } | undefined {
  const { agent, sshConfig } = names;
  const start = new RegExp(`^# hail pin ${agent}, on (\\S+)\\r?$`, "m").exec(content);
  if (!start) return undefined;
  const end = new RegExp(`^# end of hail pin ${agent}\\r?(?:\\n|$)`, "m").exec(content.slice(start.index));
  if (!end) {
    throw configError(`${sshConfig} has lost the line "# end of hail pin ${agent}". Put it back.`);
  }
  const rest = content.slice(0, start.index) + content.slice(start.index + end.index + end[0].length);
  return { host: start[1]!, rest };
}

/** The host on which the key was installed, by the block's first line. */
export function pinnedHost(names: PinNames): string | undefined {
  return findBlock(contentOf(names), names)?.host;
}

/** Writes the block, or with no lines removes it. Returns whether the file changed. */
export function setBlock(names: PinNames, block: readonly string[]): Promise<boolean> {
  const path = names.sshConfig;
  return underEditLock(path, () => {
    const old = contentOf(names);
    const lineEnd = old.includes("\r\n") ? "\r\n" : "\n";
    const text = Buffer.from(block.map((line) => line + lineEnd).join("")).toString("latin1");
    // Other agents' blocks may have come in front of it since.
    if (text !== "" && old.includes(text)) return false;
    const content = text + (findBlock(old, names)?.rest ?? old);
    if (content !== old) replaceFile(path, Buffer.from(content, "latin1"));
    return content !== old;
  });
}
