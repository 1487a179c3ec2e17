import { decode, encodingOf } from "./encoding.ts";

const SAMPLE_BYTES = 32 * 1024;
/** A PDF can be ASCII throughout. The others could pass for text when they are cut short. */
const BINARY_SIGNATURES = ["%PDF-", "PK\x03\x04", "\x89PNG", "\x7fELF", "GIF87a", "GIF89a", "\xff\xd8\xff"];
/** Leaves out what terminals write into logs: bell, backspace, white space, shifts and escape. */
// deno-lint-ignore no-control-regex
const ODD_CONTROLS = /[\x01-\x06\x10-\x1a\x1c-\x1f]/g;
const ALPHABETS = /[\t\n\r -~\xa0-\u0fff\u1e00-\u27bf]/g;
const EAST_ASIAN = /[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff00-\uffef]/g;

function countOf(pattern: RegExp, text: string): number {
  return text.length - text.replace(pattern, "").length;
}

function isText(text: string): boolean {
  const start = text.slice(0, SAMPLE_BYTES);
  return !text.includes("\0") && countOf(ODD_CONTROLS, start) <= 1 + start.length / 50;
}

/** `TextDecoder` knows no UTF-32. */
function fromUtf32(bytes: Uint8Array, isLittleEndian: boolean): string | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const points = new Uint32Array(bytes.length >> 2).map((_, i) => view.getUint32(i * 4, isLittleEndian));
  if (points.some((point) => point > 0x10ffff)) return undefined;
  let text = "";
  for (let i = 1; i < points.length; i += 8192) text += String.fromCodePoint(...points.subarray(i, i + 8192));
  return text;
}

/** Any even number of bytes decodes as UTF-16, so the result has to look like writing. */
function unmarkedUtf16(bytes: Uint8Array): string | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const scored = ["utf-16le", "utf-16be"].map((label) => {
    const text = new TextDecoder(label).decode(sample);
    const [letters, ideographs] = [countOf(ALPHABETS, text), countOf(EAST_ASIAN, text)];
    // Pairs of ASCII letters are ideographs too, as in UTF-8 with a stray NUL.
    const isEastAsian = text.includes("\n") && decode(sample) === undefined;
    const isWriting = letters + ideographs >= text.length * 0.9 && (letters > ideographs || isEastAsian);
    return { label, score: isWriting ? letters : 0 };
  });
  const best = scored.reduce((a, b) => b.score > a.score ? b : a);
  return best.score > 0 && bytes.length % 2 === 0 ? best.label : undefined;
}

/** The lines that are not UTF-8, as far as a guess needs them. */
function sampleOf(bytes: Uint8Array, isBroken: readonly boolean[]): Uint8Array {
  const sample = new Uint8Array(SAMPLE_BYTES);
  let size = 0;
  for (let line = 0, start = 0; line < isBroken.length && size < SAMPLE_BYTES; line++) {
    const end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
    if (isBroken[line]) {
      // A long line may be ASCII for more than a whole sample.
      const first = Math.max(0, bytes.subarray(start, end).findIndex((byte) => byte > 0x7f) - 200);
      const part = bytes.subarray(start + first, end).subarray(0, SAMPLE_BYTES - size);
      sample.set(part, size);
      size += part.length;
    }
    start = end;
  }
  return sample.subarray(0, size);
}

/** Whether a line is UTF-8 apart from a slip, such as a character that was cut in two. */
function isNearlyUtf8(line: string): boolean {
  return countOf(/[\x80-\ufffc]/g, line) > 3 * countOf(/\ufffd/g, line);
}

/** Decides line by line, because a diff or a log can hold both UTF-8 and an older encoding. */
async function fromLegacy(bytes: Uint8Array): Promise<{ text: string; guessed: string }> {
  const lines = new TextDecoder().decode(bytes).split("\n");
  const isBroken = lines.map((line) => line.includes("\ufffd") && !isNearlyUtf8(line));
  const broken = isBroken.filter(Boolean).length;
  if (broken === 0) return { text: lines.join("\n"), guessed: "utf-8" };
  const { guessEncoding } = await import("./guess_encoding.ts");
  const guessed = guessEncoding(sampleOf(bytes, isBroken));
  const text = new TextDecoder(guessed).decode(bytes.subarray(encodingOf(bytes).hasBom ? 3 : 0));
  // A short line of a two-byte encoding can be valid UTF-8 by chance.
  const sound = lines.filter((line, i) => !isBroken[i] && /[^\0-\x7f]/.test(line)).length;
  if (sound === 0 || (sound * 3 < broken && !guessed.startsWith("windows-"))) return { text, guessed };
  return { text: text.split("\n").map((line, i) => isBroken[i] ? line : lines[i]).join("\n"), guessed };
}

/**
 * The text without a byte order mark, and with its line ends as they are, or undefined for a binary file.
 * `guessed` names the encoding where the bytes leave room for doubt. With `isCut`, they may end in a character.
 */
export async function decodeAnyText(
  bytes: Uint8Array,
  isCut = false,
): Promise<{ text: string; guessed?: string } | undefined> {
  const ifText = (text?: string) => text !== undefined && isText(text) ? { text } : undefined;
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  if (BINARY_SIGNATURES.some((signature) => start.startsWith(signature))) return undefined;
  if (start.startsWith("\xff\xfe\0\0")) return ifText(fromUtf32(bytes, true));
  if (start.startsWith("\0\0\xfe\xff")) return ifText(fromUtf32(bytes, false));
  const { label } = encodingOf(bytes);
  const text = new TextDecoder(label).decode(bytes, { stream: isCut });
  if (label !== "utf-8") return ifText(text);
  if (!isText(text)) {
    const wide = unmarkedUtf16(bytes);
    return wide === undefined ? undefined : ifText(new TextDecoder(wide).decode(bytes));
  }
  return text.includes("\ufffd") && decode(bytes, isCut) === undefined ? await fromLegacy(bytes) : { text };
}
