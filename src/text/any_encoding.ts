import { decode } from "./encoding.ts";

const SAMPLE_BYTES = 32 * 1024;
/** chardet gives this much to any encoding that it merely cannot rule out. */
const NO_EVIDENCE = 10;
/** Leaves out what terminals write into logs: bell, backspace, white space, shifts and escape. */
// deno-lint-ignore no-control-regex
const ODD_CONTROLS = /[\x01-\x06\x10-\x1a\x1c-\x1f]/g;

/** A PDF can be ASCII throughout. */
function isText(text: string): boolean {
  const start = text.slice(0, SAMPLE_BYTES);
  return !text.includes("\0") && !start.startsWith("%PDF-") &&
    (start.match(ODD_CONTROLS)?.length ?? 0) <= 1 + start.length / 50;
}

async function guess(bytes: Uint8Array): Promise<{ text: string; guessed: string }> {
  const { default: chardet } = await import("chardet");
  // `TextDecoder` knows neither UTF-32 nor ISO 2022.
  const best = chardet.analyse(bytes.subarray(0, SAMPLE_BYTES))
    .find(({ name, confidence }) => confidence > NO_EVIDENCE && !/^(UTF-32|ISO.2022)/.test(name));
  const decoder = new TextDecoder(best?.name ?? "windows-1252");
  return { text: decoder.decode(bytes), guessed: decoder.encoding };
}

/**
 * Prose in any encoding, with its line ends as they are, or undefined for a binary file. `guessed` names the
 * encoding of bytes that `decode` does not take.
 */
export async function decodeAnyText(
  bytes: Uint8Array,
  isCut = false,
): Promise<{ text: string; guessed?: string } | undefined> {
  const text = decode(bytes, isCut);
  const decoded = text === undefined ? await guess(bytes) : { text };
  return isText(decoded.text) ? decoded : undefined;
}
