import { fileURLToPath } from "node:url";
import { resolve } from "node:path";
import { statOrNothing } from "../../config/files.ts";
import { HailError } from "../../errors.ts";
import { selfCommand } from "../../runner/self.ts";

export const SERVER_NAME = "hail";

export interface ServerCommand {
  readonly command: string;
  readonly args: readonly string[];
}

/** The one file that runs this copy of hail: the executable, the portable launcher, or a checkout's script. */
export function ownFile(): string | undefined {
  if (Deno.build.standalone) return Deno.execPath();
  if (!import.meta.url.startsWith("file:")) return undefined;
  const fromHere = import.meta.url.endsWith(".js") ? "../../hail" : "../../../../scripts/hail";
  const path = resolve(fileURLToPath(import.meta.url), fromHere);
  return statOrNothing(path)?.isFile ? path : undefined;
}

/** The link that `scripts/install` moves from copy to copy, if it made this one. */
function installedLink(file: string): string | undefined {
  try {
    const store = resolve(file, "../..");
    const link = Deno.readLinkSync(resolve(store, "command"));
    return resolve(Deno.realPathSync(link), "../..") === Deno.realPathSync(store) ? link : undefined;
  } catch {
    return undefined;
  }
}

/** The name for this hail that still holds after an upgrade. */
export function ownProgram(): string | undefined {
  const file = ownFile();
  return file && (installedLink(file) ?? file);
}

/** How another program starts this hail, whatever its PATH. */
export function ownCommand(): readonly [string, ...string[]] {
  const program = ownProgram();
  // A checkout's script looks for Deno on PATH.
  return program && !import.meta.url.endsWith(".ts") ? [program] : selfCommand();
}

/** How a client starts this hail as the agent `identity`. */
export function serverCommand(identity: string): ServerCommand {
  const [command, ...args] = ownCommand();
  const expandable = [command, ...args].find((word) => /\$[\w{]|\{(env|file):/.test(word));
  if (expandable) {
    throw new HailError(
      "could_not_run",
      `agents would take part of the path ${expandable} for a variable. Move hail to another folder.`,
    );
  }
  return { command, args: [...args, "mcp", "--as", identity] };
}
