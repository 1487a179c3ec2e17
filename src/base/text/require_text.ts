import { HailError } from "../errors.ts";
import { excerpt } from "./characters.ts";
import { decode, decodeLossily, encodingOf } from "./encoding.ts";
import { shellPath } from "./shell_quote.ts";

/** The command that would turn `bytes` into UTF-8, for the person to correct. Without `path`, it is a filter. */
export function iconvLine(bytes: Uint8Array, path?: string): string {
  const { label } = encodingOf(bytes);
  // With -c, iconv leaves out the broken characters of a file whose mark names its encoding.
  const from = label !== "utf-8" ? "-c -f utf-16" : bytes.includes(0) ? "-f utf-16le" : "-f windows-1252";
  return `iconv ${from} -t utf-8${path === undefined ? "" : ` ${shellPath(path)}`}`;
}

/** The first line that holds a NUL or bytes that do not decode. */
export function firstBadLine(bytes: Uint8Array): number {
  return decodeLossily(bytes).split(/[\0\ufffd]/, 1)[0]!.split("\n").length;
}

/** The text of the file at `path`, or else of stdin. Throws a `usage` error that says how to convert anything else. */
export function requireText(bytes: Uint8Array, path?: string): string {
  const text = decode(bytes);
  if (text !== undefined && !text.includes("\0")) return text;
  const problem = decodeLossily(bytes).includes("\0")
    ? "holds NUL bytes, so it is binary, or UTF-16 without a byte order mark. Only text can be sent. If it is UTF-16, convert it with"
    : `is not UTF-8 text, at line ${firstBadLine(bytes)}. Convert it from its own encoding, as in`;
  const name = path === undefined ? "stdin" : excerpt(path, 300);
  throw new HailError("usage", `${name} ${problem}: ${iconvLine(bytes, path)}`);
}
