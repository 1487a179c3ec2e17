import { HailError } from "../../base/errors.ts";
import { wrap } from "../drawing/paragraphs.ts";
import type { Prompt } from "../parts.ts";

const DIGITS = 4;

/**
 * Takes a yes only as a number that is drawn now. Keys that were typed ahead, pasted or meant for another window
 * cannot hold it, as they could hold a word.
 */
export function confirmation(title: string, approve: () => Promise<void>): Prompt {
  const code = Array.from(crypto.getRandomValues(new Uint32Array(DIGITS)), (n) => n % 10).join("");
  let typed = "";
  function refuse(): never {
    throw new HailError(
      "refused",
      "that was not the number, so nothing was approved. To try again, press y.",
    );
  }
  return {
    mode: "CONFIRM",
    title,
    hints: [["enter", "approve"], ["esc", "back"]],
    lines({ columns }) {
      const request = [{ text: "To approve, type " }, { text: code, bold: true, color: "yellow" as const }];
      return wrap({ spans: [...request, { text: `: ${typed}` }, { text: " ", inverse: true }] }, columns);
    },
    take({ name }) {
      if (name === "enter") return typed === code ? approve : refuse;
      if (name === "backspace") typed = typed.slice(0, -1);
      else if (name.length === 1 && typed.length <= DIGITS) typed += name;
    },
  };
}
