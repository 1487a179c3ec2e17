import type { Machine } from "./machine.ts";

export const WHERE = 'cat >"$HOME/prompt"; echo "$HAIL_SELF $HAIL_HOP $HAIL_MODE"';
export const rows = (machine: Machine, kinds = "'ask', 'refused'") =>
  machine.query(`SELECT * FROM messages WHERE kind IN (${kinds}) ORDER BY id`)
    .map(({ hop, kind, sender, recipient, mode }) => `h${hop} ${kind} ${sender}>${recipient} ${mode}`);
export const RING_OF_TWO = [
  "h1 ask user>a action",
  "h2 ask a>b advice",
  "h3 ask b>a advice",
  "h4 refused a>b advice",
];
