import { Cursor } from "../cursor.ts";
import { spread, type Style } from "../drawing/lines.ts";
import { motionOf } from "../keys.ts";
import type { Prompt } from "../parts.ts";

export interface Option {
  readonly label: string;
  readonly detail?: string;
  readonly style?: Style;
  readonly choose: () => void | Promise<void>;
}

export function picker(title: string, options: readonly Option[], first = 0): Prompt {
  const cursor = new Cursor();
  const keys = options.map((_, i) => String(i));
  cursor.move(first, keys);
  return {
    mode: "CHOOSE",
    title,
    hints: [["j k", "move"], ["enter", "choose"], ["esc", "back"]],
    lines: ({ columns, rows }) =>
      cursor.window(options, rows).map(([{ label, detail, style }, i]) => {
        const isChosen = i === cursor.index;
        const line = [
          { text: isChosen ? "› " : "  ", color: "cyan" as const },
          { text: label, bold: isChosen, ...style },
          { text: detail ? `  ${detail}` : "", dim: true },
        ];
        const place = isChosen && options.length > rows
          ? [{ text: `${i + 1}/${options.length}`, dim: true }]
          : [];
        return spread(line, place, columns);
      }),
    take(key) {
      if (key.name === "enter") return options[cursor.index]?.choose;
      cursor.move(motionOf(key, cursor.room) ?? 0, keys);
    },
  };
}
