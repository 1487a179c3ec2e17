// Text as the page draws it: the parts of an answer, of a diff and of a tool's step. All of it is data, and none of it
// markup. The browser's code is checked against it, so it imports nothing.

export type Inline =
  | string
  | { readonly kind: "code"; readonly text: string }
  /** Its `mark` is drawn on both sides, since `*test*` may be a glob. */
  | { readonly kind: "emphasis"; readonly mark: string; readonly text: string }
  | { readonly kind: "strong"; readonly inlines: readonly Inline[] }
  /** `target` is always shown. It can be followed only with `isAddress`, which a web address has. */
  | {
    readonly kind: "link";
    readonly inlines: readonly Inline[];
    readonly target: string;
    readonly isAddress: boolean;
  };

/** The changes to one file. */
export interface DiffPart {
  readonly kind: "diff";
  readonly path: string;
  /** What the lines do not show, such as "renamed from a.ts". */
  readonly note?: string;
  /** Each starts with `+`, `-` or a space. Any other is a remark, such as the head of a hunk. */
  readonly lines: readonly string[];
}

export type Part =
  | { readonly kind: "paragraph" | "heading"; readonly inlines: readonly Inline[] }
  /** Of a list. With an empty `marker` it is a further paragraph of the item before. */
  | {
    readonly kind: "item";
    readonly depth: number;
    readonly marker: string;
    readonly inlines: readonly Inline[];
  }
  | { readonly kind: "quote"; readonly parts: readonly Part[] }
  | {
    readonly kind: "table";
    readonly alignments: readonly ("left" | "center" | "right" | null)[];
    /** The first is the head. */
    readonly rows: readonly (readonly (readonly Inline[])[])[];
  }
  | { readonly kind: "rule" }
  /** `label` is a language or a field's name. A command `wraps`, so that none of it is out of sight. */
  | { readonly kind: "code"; readonly label: string; readonly wraps?: boolean; readonly text: string }
  | { readonly kind: "file"; readonly path: string; readonly text: string }
  | DiffPart
  /** One short value of a tool's input. */
  | { readonly kind: "field"; readonly name: string; readonly text: string }
  /** What a tool or a check printed. Its end is in view. */
  | { readonly kind: "output"; readonly text: string };

/** A tool's call: a row that says what it did, and opens to its input and output. */
export interface PageStep {
  readonly line: string;
  readonly state: "running" | "done" | "failed" | "denied";
  readonly parts: readonly Part[];
}

/** Parts that are still being written, as one line of JSON each: the first `keep` units of what the page has, then `text`. */
export interface PartsPatch {
  readonly keep: number;
  readonly text: string;
}
