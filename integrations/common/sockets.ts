import { execFile } from "node:child_process";
import { lstat, readFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { promisify } from "node:util";

const START_LIMIT_MS = 20_000;

/** Beside this file, once it is installed. It says how to run hail. */
const COMMAND_FILE = new URL("hail.json", import.meta.url);

const nothing = (): undefined => undefined;

async function isPrivateFolder(path: string): Promise<boolean> {
  const folder = await lstat(path).catch(nothing);
  return !!folder?.isDirectory() && folder.uid === process.getuid?.() && (folder.mode & 0o077) === 0;
}

/** A killed daemon leaves its path in the lock file, and in /tmp another user could take that path. */
async function isOwnSocket(path: string): Promise<boolean> {
  const socket = await lstat(path).catch(nothing);
  return !!socket?.isSocket() && socket.uid === process.getuid?.();
}

/** Where a daemon of this user may be listening now, best first. Nowhere, for a program that has outlived `hail uninstall`. */
export async function daemonSockets(): Promise<string[]> {
  const { HAIL_HOME, XDG_RUNTIME_DIR, TMPDIR } = process.env;
  const home = resolve((HAIL_HOME || "~/.hail").replace(/^~(?=\/|$)/, homedir));
  const paths = [await readFile(join(home, "daemon.lock"), "utf8").catch(() => "")];
  const folder = join(XDG_RUNTIME_DIR || TMPDIR || tmpdir(), "hail");
  if (!HAIL_HOME && await isPrivateFolder(folder)) paths.push(join(folder, "daemon.sock"));
  const areOwn = await Promise.all(paths.map(isOwnSocket));
  return areOwn.includes(true) && await lstat(COMMAND_FILE).catch(nothing)
    ? paths.filter((_, i) => areOwn[i])
    : [];
}

/** Runs the hail that installed this file, which wrote its command beside it. Throws if no daemon starts. */
export async function startDaemon(): Promise<void> {
  const { command: [program, ...args] } = JSON.parse(
    await readFile(COMMAND_FILE, "utf8"),
  );
  await promisify(execFile)(program, [...args, "daemon", "start"], { timeout: START_LIMIT_MS });
}
