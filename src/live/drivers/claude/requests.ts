// What hail's mod (integrations/claude-code/) sends. Unknown fields are dropped, since they may be a newer mod's.

import * as z from "zod/mini";

const word = z.string().check(z.maxLength(4096));
const count = z.int().check(z.nonnegative());
const listOf = <Item extends z.ZodMiniType>(item: Item) => z.array(item).check(z.maxLength(2000));
/** A tool's input is the model's to choose. As text, none can get the whole report refused. */
const json = z.string();
const status = z.enum(["idle", "busy", "waiting", "failed", "held"]);
const share = z.optional(z.boolean());

const ENTRY = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("prompt"),
    cursor: count,
    text: z.string(),
    request: z.optional(word),
    joinsTurn: z.boolean(),
    isAutomatic: z.optional(z.boolean()),
  }),
  z.object({ type: z.literal("text"), cursor: count, text: z.string() }),
  z.object({ type: z.literal("tool_use"), cursor: count, id: word, tool: word, input: json }),
  z.object({
    type: z.literal("tool_result"),
    cursor: count,
    id: word,
    tool: word,
    text: z.string(),
    isOk: z.boolean(),
  }),
  z.object({ type: z.literal("compacted"), cursor: count }),
  z.object({ type: z.literal("end"), cursor: count, reason: word, text: z.string() }),
]);

export const JOIN = z.object({
  conversation: word,
  isNew: z.optional(z.boolean()),
  followsUnshare: z.optional(z.boolean()),
  pid: z.int().check(z.gt(0), z.lt(2 ** 31)),
  /** When that process began, in the system's own words. */
  started: word,
  dir: word,
  tmux: z.optional(z.object({ session: word, window: z.optional(word) })),
  status,
  share,
});

/** `round` is that of the last word on sharing that the mod has heard. */
export const LINKED = z.object({ link: word, round: count });

export const REPORT = z.extend(LINKED, {
  status,
  background: z.optional(z.enum(["busy", "waiting"])),
  share,
  verdicts: listOf(z.object({
    id: word,
    refusal: z.optional(
      z.object({ isBusy: z.boolean(), isHeld: z.optional(z.boolean()), reason: z.string() }),
    ),
  })),
  said: z.optional(z.object({
    entries: listOf(ENTRY),
    isAll: z.boolean(),
    droppedUpTo: count,
    draft: z.string(),
    dialog: z.optional(z.object({ id: word, tool: word, input: json })),
    /** The ids of all dialogs that are open. */
    open: listOf(word),
  })),
  hasExited: z.boolean(),
});

export type ModEntry = z.infer<typeof ENTRY>;
export type ModJoin = z.infer<typeof JOIN>;
export type ModReport = z.infer<typeof REPORT>;
