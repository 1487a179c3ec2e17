import type { Key as Flags } from "ink";
import { plainText } from "../base/text/plain_text.ts";

export interface Key {
  /** A character, or a word such as `enter`, `ctrl-d` or `paste`. */
  readonly name: string;
  /** The text that the key would type. */
  readonly text?: string;
  /** True where the key came in one piece with others: by fast typing, or a paste that the terminal did not mark. */
  readonly isInBurst?: boolean;
}

const NAMES: Partial<Record<keyof Flags, string>> = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  rightArrow: "right",
  pageUp: "pageup",
  pageDown: "pagedown",
  home: "home",
  end: "end",
  return: "enter",
  escape: "esc",
  tab: "tab",
  backspace: "backspace",
  delete: "delete",
};

function keyOf(character: string): Key {
  if (character === "\r") return { name: "enter" };
  if (character === "\t") return { name: "tab" };
  if (character < " ") return { name: `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` };
  return { name: character, text: character };
}

/** The keys in one of Ink's events, which holds all the characters that arrived together. */
export function keysIn(input: string, flags: Flags): Key[] {
  const name = Object.entries(NAMES).find(([flag]) => flags[flag as keyof Flags])?.[1];
  if (name === "enter" && flags.meta) return [{ name: "alt-enter" }];
  if (name === "tab" && flags.shift) return [{ name: "shift-tab" }];
  if (name) return [{ name }];
  if (flags.ctrl) return [{ name: `ctrl-${input}` }];
  // A terminal sends Alt as an Esc before the key, so a quick Esc and a key look the same.
  const keys = [...flags.meta ? [{ name: "esc" }] : [], ...Array.from(input, keyOf)];
  return keys.map((key) => ({ ...key, isInBurst: keys.length > 1 }));
}

export function pasteKey(text: string): Key {
  return { name: "paste", text: plainText(text.replace(/\r\n?/g, "\n")) };
}

/** How far a key moves through a list or a text of which `page` rows are in view. */
export function motionOf({ name }: Key, page: number): number | undefined {
  const half = Math.ceil(page / 2);
  const motions: [number, ...string[]][] = [
    [1, "j", "down"],
    [-1, "k", "up"],
    [half, "ctrl-d"],
    [-half, "ctrl-u"],
    [Math.max(1, page - 1), "pagedown", " "],
    [-Math.max(1, page - 1), "pageup", "b"],
    [Infinity, "end", "G"],
    [-Infinity, "home"],
  ];
  return motions.find((motion) => motion.includes(name))?.[0];
}
