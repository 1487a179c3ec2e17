import { BLANK, heading, labelled } from "../drawing/paragraphs.ts";
import type { Page } from "../parts.ts";

const KEY_WIDTH = 15;

const SECTIONS: Record<string, readonly (readonly [keys: string, meaning: string])[]> = {
  "Move": [
    ["h l  0 1 2", "change pane"],
    ["j k", "down, up"],
    ["space b", "a page down, up"],
    ["ctrl-d ctrl-u", "half a page down, up"],
    ["home G", "to the start, the end"],
    ["enter esc", "open, close"],
    ["/", "search every thread"],
  ],
  "Threads": [
    ["n", "start one with any agent"],
    ["r i", "reply to the agent asked last"],
    ["x", "cancel a running reply"],
    ["s", "stop or resume"],
    ["m", "mark all as read"],
  ],
  "Questions and approvals": [
    ["w", "open the next one"],
    ["r i", "answer"],
    ["y", "approve, by typing a number"],
    ["d", "decline"],
  ],
  "Write": [
    ["enter", "send"],
    ["ctrl-j", "a new line, as does alt-enter"],
    ["tab shift-tab", "change the mode, the agent"],
    ["ctrl-a ctrl-e", "to the line's start, its end"],
    ["ctrl-w", "delete a word"],
    ["ctrl-u ctrl-k", "delete to the start, the end"],
    ["esc", "keep the text for later"],
  ],
  "Other": [["a", "agents and their calls"], ["g", "refresh"], ["?", "these keys"], ["q", "quit"]],
};

export function helpPage(): Page {
  const blocks = Object.entries(SECTIONS).map(([title, keys]) => [
    heading(title),
    ...keys.map(([key, text]) => labelled(key, KEY_WIDTH, text, { color: "cyan" })),
    BLANK,
  ]);
  return { key: ":help", title: "Keys", isAside: true, content: () => blocks };
}
