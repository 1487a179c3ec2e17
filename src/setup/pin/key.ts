// ssh adds up the IdentityFile lines of all matching blocks, and no setting clears them. So `Host *` would give
// the pinned alias the full key to fall back on. The alias therefore allows one type of key only, and the pinned
// key is of a type that none of those others has.

import { configError, HailError } from "../../base/errors.ts";
import { parentFolder, statOrNothing } from "../../base/files.ts";
import { type Environment, userHome } from "../../config/environment.ts";
import { SH } from "../../runner/local_shell.ts";
import { sshArguments } from "../../runner/ssh/client.ts";
import { controlSocket, isShared } from "../../runner/ssh/shared_connection.ts";
import script from "./authorized_keys.sh" with { type: "text" };
import { type PinContext, runStep, withFullKey } from "./step.ts";

/** The rarest first, since more keys may be added later. `listed` matches a line of `ssh-keygen -l`. */
const TYPES = [
  { name: "ecdsa-sha2-nistp384", flags: ["-t", "ecdsa", "-b", "384"], listed: /^384 .*\(ECDSA\)$/m },
  { name: "ecdsa-sha2-nistp521", flags: ["-t", "ecdsa", "-b", "521"], listed: /^521 .*\(ECDSA\)$/m },
  { name: "ssh-ed25519", flags: ["-t", "ed25519"], listed: /\(ED25519\)$/m },
];

export interface PublicKey {
  readonly path: string;
  readonly type: string;
  /** In base64. */
  readonly body: string;
}

/** The public half of the key at `path`, if either half is there. */
export async function findKey(path: string, context: PinContext): Promise<PublicKey | undefined> {
  let text: string;
  if (statOrNothing(`${path}.pub`)) text = Deno.readTextFileSync(`${path}.pub`);
  else if (statOrNothing(path)) {
    text = (await runStep(["ssh-keygen", "-y", "-P", "", "-f", path], context)).stdout;
  } else return undefined;
  const [, type, body] = /^([\w-]+) ([\w+/=]{32,})(?:\s|$)/.exec(text) ?? [];
  if (type && body) return { path, type, body };
  throw configError(`${path} is not a key that hail made. Move it and ${path}.pub away.`);
}

async function typesOf(files: readonly string[], context: PinContext): Promise<string[]> {
  const home = userHome(context.services.environment);
  const paths = files.map((file) => file.replace(/^(~|%d)(?=\/)/, () => home));
  const listings = await Promise.all(paths.map((path) => runStep(["ssh-keygen", "-l", "-f", path], context)));
  const types = TYPES.filter(({ listed }) => listings.some(({ stdout }) => listed.test(stdout)));
  return types.map(({ name }) => name);
}

/** Finds the agent's key, or makes it. `otherFiles` are the keys that the alias inherits. */
export async function ensureKey(
  { agent, alias, keyPath: path }: PinNames,
  { ed25519, otherFiles }: { ed25519?: boolean; otherFiles: readonly string[] },
  context: PinContext,
): Promise<PublicKey & { isNew: boolean }> {
  const taken = await typesOf(otherFiles, context);
  const found = await findKey(path, context);
  const startOver = `Start over with: hail pin ${agent} --undo`;
  if (found && !statOrNothing(path)) {
    throw configError(`the private key ${path} is gone. ${startOver}`);
  }
  if (found && ed25519 && found.type !== "ssh-ed25519") {
    throw new HailError("usage", `${path} is not an Ed25519 key. ${startOver}`);
  }
  const required = found?.type ?? (ed25519 ? "ssh-ed25519" : undefined);
  const fitting = required ? TYPES.filter(({ name }) => name === required) : TYPES;
  const type = fitting.find(({ name }) => !taken.includes(name));
  if (!type) {
    throw configError(
      `your SSH config would give ${alias} another key of the same type, which ssh could offer in its place. ` +
        `Keep that IdentityFile from it, as in: Host * !${alias}`,
    );
  }
  if (found) return { ...found, isNew: false };
  Deno.mkdirSync(parentFolder(path), { recursive: true, mode: 0o700 });
  const argv = ["ssh-keygen", "-q", ...type.flags, "-N", "", "-C", alias, "-f", path] as const;
  const { code, said } = await runStep(argv, context);
  const made = code === 0 && await findKey(path, context);
  if (made) return { ...made, isNew: true };
  throw new HailError("could_not_run", `ssh-keygen could not make ${path} (${said}). Check the folder.`);
}

const LONGEST_NAME = 32;
const SUFFIX = "-pinned";

/** What the parts of one agent's pin are called. */
export interface PinNames {
  readonly agent: string;
  /** The SSH alias, which is also the key's file name and comment. */
  readonly alias: string;
  /** The agent that asks through the key. */
  readonly entry: string;
  readonly keyPath: string;
  readonly sshConfig: string;
}

export function pinNames(agent: string, environment: Environment): PinNames {
  const alias = `hail-pin-${agent}`;
  const folder = `${userHome(environment)}/.ssh`;
  const entry = agent.slice(0, LONGEST_NAME - SUFFIX.length) + SUFFIX;
  return { agent, alias, entry, keyPath: `${folder}/${alias}`, sshConfig: `${folder}/config` };
}

/** What older versions of sshd read of a line. */
const LONGEST_LINE = 8000;

export function keysFileOn(host: string | undefined): string {
  return `~/.ssh/authorized_keys on ${host ?? "this machine"}`;
}

/** The options that tie a key to `command`, a line for the login shell. */
export function restrictions(command: string, from: string | undefined): string {
  if (from !== undefined && !/^[\w.:*?!/,-]+$/.test(from)) {
    const message = "--from takes addresses with commas between them, as in 10.0.0.7,100.64.0.0/10.";
    throw new HailError("usage", message);
  }
  if (/\p{Cc}/u.test(command)) {
    throw configError("hail's own path holds a control character. Move hail to another folder.");
  }
  if (command.length > LONGEST_LINE) {
    throw configError(
      `the agent's settings take ${command.length} characters, and a key's line holds ${LONGEST_LINE}. Move the longest into a script.`,
    );
  }
  return `restrict,${from === undefined ? "" : `from="${from}",`}command="${command.replaceAll('"', '\\"')}"`;
}

/** A connection keeps the rights that its key had at login. */
async function closeConnection({ alias: host }: PinNames, context: PinContext): Promise<void> {
  const socket = controlSocket({ host, isPinned: true, reuseConnection: true }, context.services.environment);
  if (isShared(socket)) {
    await runStep(["ssh", ...sshArguments({ host, socket, flags: ["-O", "exit"] })], context);
  }
}

/** Makes `line` the key's only line, or with an empty one revokes the key. Returns whether the file changed. */
export async function setLine(
  host: string | undefined,
  names: PinNames,
  { key, line }: { key: PublicKey; line: string },
  context: PinContext,
): Promise<boolean> {
  const argv = [SH, "-c", script, "sh", key.body, line] as const;
  const { code, stdout, said } = await runStep(argv, context, withFullKey(host));
  if (code !== 0) throw new HailError("other", `cannot write ${keysFileOn(host)}: ${said}. It is unchanged.`);
  const isChanged = stdout.trim() === "changed";
  if (isChanged && host) await closeConnection(names, context);
  return isChanged;
}
