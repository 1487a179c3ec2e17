import type { Machine } from "./machine.ts";

export const WHERE = 'cat >"$HOME/prompt"; echo "$HAIL_SELF $HAIL_HOP $HAIL_MODE"';
/** The messages of these kinds, each as its hop, kind, ends and mode. */
export async function hops(machine: Machine, kinds = ["ask", "refused"]) {
  return (await machine.messages()).filter(({ kind }) => kinds.includes(kind))
    .map(({ hop, kind, sender, recipient, mode }) => `h${hop} ${kind} ${sender}>${recipient} ${mode}`);
}

export const RING_OF_TWO = [
  "h1 ask user>a action",
  "h2 ask a>b advice",
  "h3 ask b>a advice",
  "h4 refused a>b advice",
];
