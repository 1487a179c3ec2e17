// What the screen is made of. Pane 0 lists folders, pane 1 a folder's items, and pane 2 shows an item's page.

import type { Environment } from "../config/environment.ts";
import type { ApprovalWay } from "../config/human.ts";
import type { Services } from "../core/services.ts";
import type { Journal } from "../store/journal.ts";
import type { Size, StyledLine, StyledSpan } from "./drawing/lines.ts";
import type { Paragraph } from "./drawing/paragraphs.ts";
import type { PageContent } from "./drawing/viewport.ts";
import type { Key } from "./keys.ts";
import type { WatchedConfig } from "./watched_config.ts";

export interface Action {
  /** The status bar names the first key. */
  readonly keys: readonly string[];
  readonly label: string;
  /** From the list, the page is opened first, so that the person sees what they act on. */
  readonly needsPage?: boolean;
  readonly run: (key: Key) => void | Promise<void>;
}

export interface Folder {
  readonly name: string;
  readonly color?: StyledSpan["color"];
  /** How many of its items are new, or wait. */
  badge?(): StyledSpan | undefined;
  /** At least the first `limit`, if it has that many. */
  items(limit: number): readonly Item[];
  /** Stands above the items, or in their place. */
  remarks(isEmpty: boolean): readonly Paragraph[];
  actions?(): readonly Action[];
  /** For a folder that is slow to read: called when it is chosen, and with `true` when the person asks. */
  load?(isAsked: boolean): void;
}

export interface ItemRow {
  readonly mark?: StyledSpan;
  readonly title: string;
  readonly detail: StyledLine;
  readonly time?: number;
}

export interface Item {
  /** The same as the key of the item's page. */
  readonly key: string;
  /** Called only while the item is in view. */
  row(): ItemRow;
  page(): Page;
}

export interface Page {
  readonly key: string;
  readonly title: string;
  /** True for a page that is about no item, so that the folder's keys do not apply in it. */
  readonly isAside?: boolean;
  /** Whether the page, once scrolled to its end, stays there as it grows. */
  readonly follows?: boolean;
  /** Called as the page is opened. Returns the block to start at. */
  open?(): number | "end";
  /** Called for each frame that shows the page. */
  content(): PageContent;
  /** Called for each frame that shows its last row. */
  sawEnd?(): void;
  actions?(): readonly Action[];
  close?(): void;
}

/** Takes every key for as long as it is open. Esc closes it. */
export interface Prompt {
  readonly mode: "INSERT" | "SEARCH" | "CHOOSE" | "CONFIRM";
  readonly title: string;
  readonly hints: readonly (readonly [key: string, label: string])[];
  lines(room: Size): StyledLine[];
  /** If the key ends the prompt, returns what is to be done once the prompt has closed. */
  take(key: Key): (() => void | Promise<void>) | undefined;
}

/** What the command line hands to the screen. */
export interface ScreenHost extends Pick<Services, "environment" | "runner" | "journal"> {
  readonly canApproveHere: (ways: readonly ApprovalWay[]) => Promise<boolean>;
}

/** What a folder or a page may use, and do to the screen. */
export interface ScreenContext extends Pick<ScreenHost, "canApproveHere"> {
  readonly environment: Environment;
  readonly journal: Journal;
  readonly config: WatchedConfig;
  /** Aborts when the screen ends. */
  readonly signal: AbortSignal;
  /** What was typed and not sent, by where it was to go. */
  readonly drafts: Map<string, string>;
  services(): Services;
  open(page: Page): void;
  /** Does nothing if another page is open by now. */
  close(page: Page): void;
  ask(prompt: Prompt): void;
  say(text: string): void;
  /** Runs work that the screen does not wait for. An expected failure is shown, and any other ends the screen. */
  attempt(work: () => void | Promise<void>): void;
  /** Asks for a new frame. */
  update(): void;
}
