import { VERSION } from "../../runner/self.ts";
import type { Size } from "../drawing/frame.ts";
import { cut, type Line, widthOf } from "../drawing/lines.ts";

const LETTERS = [
  "█             ▀  █",
  "█▀▀▀▄   ▀▀▀▄  █  █",
  "█   █  ▄▀▀▀█  █  █",
  "▀   ▀   ▀▀▀▀  ▀  ▀",
];

/** What pane 2 shows when no page is open. */
export function logo({ columns, rows }: Size): Line[] {
  const lines: Line[] = [
    ...LETTERS.map((text): Line => [{ text, color: "cyan" }]),
    [{ text: `hail ${VERSION}`, dim: true }],
    [],
    [{ text: "n", color: "cyan" }, { text: " new thread   " }, { text: "?", color: "cyan" }, {
      text: " keys",
    }],
  ];
  const half = (room: number): number => Math.max(0, room >> 1);
  return [
    ...Array.from({ length: half(rows - lines.length) }, () => []),
    ...lines.map((line) => cut([{ text: " ".repeat(half(columns - widthOf(line))) }, ...line], columns)),
  ].slice(0, rows);
}
