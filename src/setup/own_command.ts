import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { statOrNothing } from "../base/files.ts";
import { selfCommand } from "../runner/self.ts";

/** The one file that runs this copy of hail: hail.exe, the launcher, or a checkout's script. */
export function ownFile(): string | undefined {
  if (Deno.build.standalone) return Deno.execPath();
  if (!import.meta.url.startsWith("file:")) return undefined;
  const fromHere = import.meta.url.endsWith(".js") ? "../../hail" : "../../../scripts/hail";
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
