import { excerpt } from "../../base/text/characters.ts";
import { Cursor } from "../cursor.ts";
import { cut, dim, spread, type Style } from "../drawing/lines.ts";
import { motionOf } from "../keys.ts";
import type { Prompt } from "../parts.ts";
import { Editor } from "./text_prompt.ts";

/** A longer paste is no name, and would make too large a pattern. */
const LONGEST_NAME = 200;

export interface Option {
  readonly label: string;
  readonly detail?: string;
  readonly style?: Style;
  readonly choose: () => void | Promise<void>;
}

/** The options in which a word starts with `typed`: first an exact match, then those that start with it. */
function matching(options: readonly Option[], typed: string): readonly Option[] {
  const sought = RegExp.escape(typed.trim());
  if (sought === "") return options;
  const patterns = [`^${sought} *$`, `^${sought}`, `(?<![\\p{L}\\p{N}])${sought}`]
    .map((source) => new RegExp(source, "iu"));
  return [...new Set(patterns.flatMap((pattern) => options.filter(({ label }) => pattern.test(label))))];
}

/** A list to choose from, which typing narrows. */
export function picker(title: string, options: readonly Option[], first = 0): Prompt {
  const cursor = new Cursor();
  const typed = new Editor();
  let shown = options;
  const move = (steps: number): void => cursor.move(steps, shown.map((_, i) => String(i)));
  /** j, k and G move as they do elsewhere, unless they may be the start of a name. */
  const isMotionLetter = (text: string): boolean =>
    typed.text === "" && /^[jkG]$/.test(text) &&
    !options.some(({ label }) => label.toLowerCase().startsWith(text.toLowerCase()));
  move(first);
  return {
    mode: "CHOOSE",
    get title() {
      return typed.text === "" ? title : `${title}: ${excerpt(typed.text, 40)}`;
    },
    hints: [["↑ ↓", "move"], ["a-z", "narrow"], ["enter", "choose"], ["esc", "back"]],
    lines({ columns, rows }) {
      if (shown.length === 0) return [cut([{ text: "  Nothing matches.", dim: true }], columns)];
      return cursor.window(shown, rows).map(([{ label, detail, style }, i]) => {
        const isChosen = i === cursor.index;
        const line = [
          { text: isChosen ? "› " : "  ", color: "cyan" as const },
          { text: label, bold: isChosen, ...style },
          { text: detail ? `  ${detail}` : "", dim: true },
        ];
        const place = isChosen && shown.length > rows ? [dim(`${i + 1}/${shown.length}`)] : [];
        return spread(line, place, columns);
      });
    },
    take(key) {
      if (key.name === "enter") return shown[cursor.index]?.choose;
      if (key.name === "backspace" || (key.text !== undefined && !isMotionLetter(key.text))) {
        typed.take({ ...key, text: key.text?.slice(0, LONGEST_NAME) });
        shown = matching(options, typed.text);
        move(-Infinity);
      } else move(motionOf(key, cursor.room) ?? 0);
    },
  };
}
