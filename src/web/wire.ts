// What the daemon and the page say to each other. The browser's code is checked against it, so it imports no code.

import type { Card } from "./card_wire.ts";
import type { ListFrame } from "./list_wire.ts";
import type { TalkFrame } from "./talk_wire.ts";

export interface Me {
  readonly device: string;
  readonly host: string;
}

export type { Card };

export type PageFrame =
  | ListFrame
  /** The end of what a session said last. */
  | { readonly kind: "preview"; readonly session: string; readonly text: string }
  /** Sent once, before the first `waiting` that names it. */
  | { readonly kind: "card"; readonly card: Card }
  | {
    readonly kind: "waiting";
    /** `isOverdue` asks the page to say that it has no answer on its way. */
    readonly cards: readonly {
      readonly id: string;
      readonly deadline?: number;
      readonly isOverdue?: boolean;
    }[];
  }
  | TalkFrame
  /** The last frame. The listener may go off with it, so the page could not learn this by asking again. */
  | { readonly kind: "revoked" }
  | { readonly kind: "beat" };
