// What a page of help is written in.

import { formatDuration } from "../../../base/text/times.ts";

export type HelpRow = readonly [term: string, meaning: string];

/** A text is a paragraph. `lines` are shown as they are, and `rows` in two columns. */
export type HelpBlock = string | {
  readonly title?: string;
  readonly text?: string;
  readonly lines?: readonly string[];
  readonly rows?: readonly HelpRow[];
};

/** A length of time as a person would type it: `4h`, `30m` or `50s`. */
export function typedDuration(seconds: number): string {
  return formatDuration(seconds).replace(/(?<=[hm])0[ms]/g, "");
}
