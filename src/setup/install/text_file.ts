import { basename, dirname, resolve } from "node:path";
import { HailError, messageOf } from "../../base/errors.ts";
import { realPathOf } from "../../base/files.ts";
import { ownSpelling } from "../../base/platform.ts";
import { decode, encode, encodingOf, iconvLine } from "../../base/text/encoding.ts";

/** Claude Code's own file grows to many megabytes. */
const MAX_BYTES = 256 * 1024 * 1024;

/** Another program's file, as it was when it was read. */
export interface TextFile {
  /** Undefined where there is no file. */
  readonly bytes?: Uint8Array;
  /** With LF line ends and no byte order mark. Empty where there is no file. */
  readonly text: string;
  /** Whether it is UTF-8 with LF line ends and no byte order mark, as any program would write it back. */
  readonly isPlain: boolean;
  /** Other text in this file's encoding and line ends. */
  encode(text: string): Uint8Array;
}

export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Where a write to `path` would land. Two names for one file, such as CLAUDE.md and AGENTS.md, give one result. */
export function realPath(path: string): string {
  try {
    return realPathOf(path);
  } catch (cause) {
    if (!entryAt(path)) return ownSpelling(resolve(realPath(dirname(path)), basename(path)));
    throw new HailError("config", `${path} is a link that leads nowhere. Mend or remove it.`, { cause });
  }
}

export function readBytes(path: string): Uint8Array | undefined {
  try {
    const file = Deno.statSync(path);
    if (!file.isFile) throw new Error("it is not a regular file");
    if (file.size > MAX_BYTES) throw new Error("it is larger than 256 MiB");
    return Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw new HailError(
      "config",
      `cannot read ${path}: ${messageOf(cause)}. Check the path and its permissions.`,
      { cause },
    );
  }
}

export function readTextFile(path: string): TextFile {
  const bytes = readBytes(path);
  const content = bytes ?? new Uint8Array();
  const raw = decode(content);
  if (raw === undefined || raw.includes("\0")) {
    throw new HailError(
      "config",
      `${path} is not UTF-8 text. Save it as UTF-8, or convert it as in: ${iconvLine(content, path)}`,
    );
  }
  const encoding = encodingOf(content);
  // Mixed line ends are left as they are.
  const [lineEnd = "\n", another] = new Set(raw.match(/\r\n?|\n/g));
  const uniformEnd = another ? "\n" : lineEnd;
  return {
    bytes,
    text: raw.replaceAll(uniformEnd, "\n"),
    isPlain: !encoding.hasBom && !raw.includes("\r"),
    encode: (text) => encode(text.replaceAll("\n", uniformEnd), encoding),
  };
}
