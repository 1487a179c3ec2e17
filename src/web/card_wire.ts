// What waits for the person, as the daemon tells the page. The browser's code is checked against it.

import type { Part } from "./text_wire.ts";

export interface CardChoice {
  readonly label: string;
  readonly description?: string;
  readonly style?: "primary" | "danger";
}

export interface CardFile {
  readonly name: string;
  readonly size: number;
  readonly url: string;
  /** True only where its bytes are those of a picture that cannot hold code. */
  readonly isImage: boolean;
}

/** A question, or a prepared request that nobody is asking about. */
export interface Card {
  readonly id: string;
  readonly kind: "question" | "approval";
  readonly thread: string;
  /** The `seq` of the thread's line that says the same, and that the card stands for while it waits. */
  readonly line?: number;
  readonly title: string;
  readonly from: string;
  readonly parts: readonly Part[];
  readonly created: number;
  /** Its parts are shown whole, and its no is called Deny. */
  readonly isApproval: boolean;
  /** Empty for an approval that may not be given on a phone. */
  readonly choices: readonly CardChoice[];
  readonly allowsSeveral: boolean;
  readonly allowsText: boolean;
  readonly attachments: readonly CardFile[];
}

/** How a card stands, or what became of it. */
export interface CardFate {
  readonly title: string;
  readonly words: string;
  readonly isFinal: boolean;
  /** The id of its card, while it waits. An approval has another while somebody is asking about it. */
  readonly waitsAs?: string;
  /** Why a yes could not run a request that waits. */
  readonly obstacle?: string;
  readonly hasRun?: boolean;
  /** The words that it was answered with. */
  readonly answer?: string;
  /** Absent while the thread has nothing to read. */
  readonly thread?: string;
}
