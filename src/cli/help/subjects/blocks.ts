// What a page of help is written in.

export type HelpRow = readonly [term: string, meaning: string];

/** A text is a paragraph. `lines` are shown as they are, and `rows` in two columns. */
export type HelpBlock = string | {
  readonly title?: string;
  readonly text?: string;
  readonly lines?: readonly string[];
  readonly rows?: readonly HelpRow[];
};
