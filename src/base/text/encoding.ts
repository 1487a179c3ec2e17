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
