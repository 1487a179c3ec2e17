import { HailError } from "../../base/errors.ts";
import { SH } from "../../runner/local_shell.ts";
import { sshArguments } from "../../runner/ssh/client.ts";
import { controlSocket, isShared } from "../../runner/ssh/shared_connection.ts";
import script from "./authorized_keys.sh" with { type: "text" };
import type { PinNames, PublicKey } from "./key.ts";
import { type PinContext, runStep, withFullKey } from "./step.ts";

/** What older versions of sshd read of a line. */
const LONGEST_LINE = 8000;

export function keysFileOn(host: string | undefined): string {
  return `~/.ssh/authorized_keys on ${host ?? "this machine"}`;
}

/** The options that tie a key to `command`, a line for the login shell. */
export function restrictions(command: string, from: string | undefined): string {
  if (from !== undefined && !/^[\w.:*?!/,-]+$/.test(from)) {
    throw new HailError(
      "usage",
      "--from takes addresses with commas between them, as in 10.0.0.7,100.64.0.0/10.",
    );
  }
  if (/\p{Cc}/u.test(command)) {
    throw new HailError("config", "hail's own path holds a control character. Move hail to another folder.");
  }
  if (command.length > LONGEST_LINE) {
    throw new HailError(
      "config",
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
