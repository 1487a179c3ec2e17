import { HailError } from "../errors.ts";
import { excerpt } from "./characters.ts";
import { shellPath } from "./shell_quote.ts";

export interface Encoding {
  readonly label: "utf-8" | "utf-16le" | "utf-16be";
  readonly hasBom: boolean;
}

export const UTF_8: Encoding = { label: "utf-8", hasBom: false };

export function encodingOf(bytes: Uint8Array): Encoding {
  const [first, second, third] = bytes;
  if (first === 0xff && second === 0xfe) return { label: "utf-16le", hasBom: true };
  if (first === 0xfe && second === 0xff) return { label: "utf-16be", hasBom: true };
  return { label: "utf-8", hasBom: first === 0xef && second === 0xbb && third === 0xbf };
}

/** The text without its byte order mark, or undefined if the bytes are neither UTF-8 nor marked UTF-16. */
export function decode(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes).label, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** The same with U+FFFD for bad bytes, where a refusal would hide data. With `isCut`, a last half character is left out. */
export function decodeLossily(bytes: Uint8Array, isCut = false): string {
  return new TextDecoder(encodingOf(bytes).label).decode(bytes, { stream: isCut });
}

export function encode(text: string, { label, hasBom }: Encoding): Uint8Array {
  const marked = hasBom ? `\ufeff${text}` : text;
  if (label === "utf-8") return new TextEncoder().encode(marked);
  const units = new DataView(new ArrayBuffer(marked.length * 2));
  for (let i = 0; i < marked.length; i++) units.setUint16(i * 2, marked.charCodeAt(i), label === "utf-16le");
  return new Uint8Array(units.buffer);
}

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
export function requireText(bytes: Uint8Array, path?: string, kinds = "text"): string {
  const text = decode(bytes);
  if (text !== undefined && !text.includes("\0")) return text;
  const problem = decodeLossily(bytes).includes("\0")
    ? `holds NUL bytes, so it is binary, or UTF-16 without a byte order mark. Only ${kinds} can be sent. If it is UTF-16, convert it with`
    : `is not UTF-8 text, at line ${firstBadLine(bytes)}. Convert it from its own encoding, as in`;
  const name = path === undefined ? "stdin" : excerpt(path, 300);
  throw new HailError("usage", `${name} ${problem}: ${iconvLine(bytes, path)}`);
}
