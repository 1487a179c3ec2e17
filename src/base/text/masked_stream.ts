import { splitsCharacter } from "./characters.ts";
import { maskSecrets, withoutCutSecret } from "./mask_secrets.ts";
import { plainText } from "./plain_text.ts";

/** More than a finder reads around a secret, and than a footer's lines. */
const TAIL_UNITS = 10_000;
/** A private key that lacks its first line is known only by its last. */
const LONGEST_KEY = 80_000;

/** The masked text from the position `at` on. It replaces whatever was given for those positions before. */
export interface TextChange {
  readonly at: number;
  readonly text: string;
}

/** How many UTF-16 units two texts share at their start, without half a character. */
export function sharedStart(a: string, b: string): number {
  if (b.startsWith(a)) return a.length;
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return splitsCharacter(a, length) ? length - 1 : length;
}

/**
 * Masks a text that arrives in pieces, as if it had come whole. An end that could grow into a secret is held back. The
 * tail before it is masked again as more comes, and is taken back if it turns out to be a part of a secret.
 */
export class MaskedStream {
  /** The masked text that can no longer change. */
  #settled = "";
  /** The text after that, as it came. */
  #tail = "";
  /** What has been given for the tail. */
  #given = "";

  /** `clean` is applied to the tail before masking. `isStart` is true while the tail is the whole text. */
  constructor(readonly clean: (tail: string, isStart: boolean) => string) {}

  get settledLength(): number {
    return this.#settled.length;
  }

  push(piece: string): void {
    this.#tail += piece;
  }

  /** Starts the text again. The next change is still counted from what was given before. */
  clear(): void {
    [this.#given, this.#settled, this.#tail] = [this.#settled + this.#given, "", ""];
  }

  /** The change since the last call, if there is one. With `isWhole`, nothing is held back. */
  takeChange(isWhole: boolean): TextChange | undefined {
    const [before, start] = [this.#given, this.#settled.length];
    const text = this.#given = this.#masked(this.#tail, start === 0, isWhole);
    if (!isWhole) this.#settle();
    if (text === before) return undefined;
    const same = sharedStart(before, text);
    return { at: start + same, text: text.slice(same) };
  }

  #masked(tail: string, isStart: boolean, isWhole = false): string {
    const text = this.clean(tail, isStart);
    return maskSecrets(isWhole ? text : withoutCutSecret(text));
  }

  /** Shortens the tail, at a place where what follows is masked the same without what goes before. */
  #settle(): void {
    const [tail, given] = [this.#tail, this.#given];
    for (let kept = TAIL_UNITS; kept + TAIL_UNITS < tail.length; kept *= 2) {
      const latest = tail.length - kept;
      const lineStart = tail.lastIndexOf("\n", latest) + 1;
      const at = latest - lineStart < TAIL_UNITS ? lineStart : latest - Number(splitsCharacter(tail, latest));
      if (kept < LONGEST_KEY && /^\s*[A-Za-z\d+/]{40}/.test(tail.slice(lineStart, lineStart + 80))) continue;
      const alone = this.#masked(tail.slice(at), false);
      // A text that has a secret anywhere loses its control characters everywhere.
      const rest = given.endsWith(alone) ? alone : plainText(alone);
      if (!given.endsWith(rest)) continue;
      this.#settled += given.slice(0, given.length - rest.length);
      [this.#tail, this.#given] = [tail.slice(at), rest];
      return;
    }
  }
}
