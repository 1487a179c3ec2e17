import { HailError, messageOf } from "../base/errors.ts";
import { decode, type Encoding, encodingOf, firstBadLine, iconvLine } from "../base/text/encoding.ts";

const MAX_BYTES = 1024 * 1024;

export interface SettingsFile {
  readonly path: string;
  /** Its lines end in LF or CRLF. */
  readonly text: string;
  readonly encoding: Encoding;
}

/**
 * A file of settings in any format, or undefined if there is no such file. Its encoding is never guessed, since a
 * wrong guess would change a path or a command.
 */
export function readSettingsFile(path: string): SettingsFile | undefined {
  const bytes = readBytes(path);
  if (bytes === undefined) return undefined;
  const text = decode(bytes);
  if (text === undefined || text.includes("\0")) {
    const problem = `${path}:${firstBadLine(bytes)}: this is not UTF-8, or UTF-16 with a byte order mark.`;
    const fix = "Save the file as UTF-8, or convert it from its own encoding";
    throw new HailError("config", `${problem} ${fix}, as in: ${iconvLine(bytes, path)}`);
  }
  // CRLF stays, so that an edit can keep it.
  const mended = text.replaceAll("\r\r\n", "\r\n").replace(/\r(?!\n)/g, "\n");
  return { path, text: mended, encoding: encodingOf(bytes) };
}

function readBytes(path: string): Uint8Array | undefined {
  try {
    const file = Deno.statSync(path);
    if (!file.isFile) throw new Error("it is not a regular file");
    if (file.size <= MAX_BYTES) return Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound && !isLink(path)) return undefined;
    const problem = `cannot read ${path}: ${messageOf(cause)}. Check the path and its permissions.`;
    throw new HailError("config", problem, { cause });
  }
  throw new HailError("config", `${path} is larger than 1 MiB, which is too much for settings. Shorten it.`);
}

/** A link whose target is gone is a lost config, and must not pass for having none. */
function isLink(path: string): boolean {
  try {
    return Deno.lstatSync(path).isSymlink;
  } catch {
    return false;
  }
}
