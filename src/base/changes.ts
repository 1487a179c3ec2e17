import { counted } from "./text/amounts.ts";
import { shownPath } from "./text/quoting.ts";

/** One file that changed while a call ran. The names are those of the JSON output. */
export interface ChangedFile {
  /** From the top of the git project. That of a folder, whose files are not listed, ends in a slash. */
  readonly path: string;
  readonly change: "added" | "modified" | "deleted" | "renamed";
  /** The earlier path of a renamed file. */
  readonly from?: string;
  /** Lines. Absent for a file that is binary or was not read. */
  readonly added?: number;
  readonly removed?: number;
  readonly binary?: true;
  /** Present where this has changed, or a new file is executable. */
  readonly executable?: boolean;
  /** Present where the change is only in a commit, on a branch that is no longer checked out. */
  readonly other_branch?: true;
}

/** What changed in a git project while a call ran. */
export type Changes = ChangesSeen & {
  readonly worktree?: WaitingWork;
  /** In place of `worktree`, once a task's work there has been applied or discarded. */
  readonly worktree_closed?: true;
};

/** The worktree in which a call has left work that is not applied. */
export interface WaitingWork {
  /** What `hail diff`, `apply` and `discard` take. */
  readonly id: string;
  readonly branch: string;
  readonly host?: string;
}

type ChangesSeen =
  | {
    readonly checked: true;
    /** The top of the project, on the agent's machine. */
    readonly root: string;
    /** These three are of all files, of which `files` holds the first. */
    readonly count: number;
    readonly added: number;
    readonly removed: number;
    readonly files: readonly ChangedFile[];
    /** The first of the folders that were not compared. */
    readonly skipped?: readonly string[];
    /**
     * The first of the `uncertain_count` files that differ, and are not counted: they changed after the last sign of
     * life of a call that was interrupted, or git ignored them when it began.
     */
    readonly uncertain?: readonly string[];
    readonly uncertain_count?: number;
  }
  | { readonly checked: false; readonly reason: string };

/** The lines that changed in place during a call, in git's format and masked. They are not cleaned for a terminal. */
export interface Patch {
  readonly text: string;
  /** Whether it ends before the last file. */
  readonly isCut: boolean;
  /** How many files have a note in `text` in place of their lines. */
  readonly unshownFiles: number;
}

/** Goes with a diff in place, which compares a folder before and after a call. */
export const WHOEVER_CHANGED = "These changes may include your own: hail cannot tell who wrote a file.";

export const PATCH_IS_CUT =
  "The diff ends early: there were too many files, or git could not compare them in time.";

const MOST_SHOWN = 20;
/** A longer name does not push the other lines' counts to the right. */
const NAME_COLUMN = 48;

/** For a reader that pays for each line, such as a model. */
export function shortened(changes: Changes | undefined): Changes | undefined {
  return changes?.checked ? { ...changes, files: changes.files.slice(0, MOST_SHOWN) } : changes;
}

function lineCounts({ added, removed }: Pick<ChangedFile, "added" | "removed">): string {
  return [added && `+${added}`, removed && `-${removed}`].filter(Boolean).join(" ");
}

type PathWords = (path: string) => string;

function nameOf({ path, from }: ChangedFile, shown: PathWords): string {
  return from === undefined ? shown(path) : `${shown(from)} → ${shown(path)}`;
}

function fileLine(file: ChangedFile, name: string): string {
  const facts = [
    lineCounts(file),
    file.binary && "binary",
    file.executable !== undefined && (file.executable ? "executable" : "no longer executable"),
    file.other_branch && "committed on another branch",
  ];
  const letter = file.change[0]!.toUpperCase();
  return `  ${letter} ${name}  ${facts.filter(Boolean).join(", ")}`.trimEnd();
}

/** A heading and a line for each of the first files. Empty where hail did not look, or all is as it was. */
export function changesText(changes: Changes | undefined, most = MOST_SHOWN, pathWords = shownPath): string {
  const { id, host } = changes?.worktree ?? {};
  const next = id &&
    `in a worktree${
      host ? ` on ${host}` : ""
    }. Next: hail diff ${id}, hail apply ${id} or hail discard ${id}`;
  const closed = changes?.worktree_closed && "in a worktree, which has since been applied or discarded";
  return [filesText(changes, most, pathWords), next, closed].filter(Boolean).join("\n");
}

function filesText(changes: Changes | undefined, most: number, pathWords: PathWords): string {
  if (!changes?.checked) return changes ? `changed files are not listed: ${changes.reason}` : "";
  const { count, files, skipped = [], uncertain } = changes;
  if (count === 0 && skipped.length === 0 && !uncertain) return "";
  const shown = files.slice(0, most);
  const names = shown.map((file) => nameOf(file, pathWords));
  const width = Math.max(0, ...names.map(({ length }) => length).filter((n) => n <= NAME_COLUMN));
  return [
    [`${counted(count, "file")} changed`, lineCounts(changes)].filter(Boolean).join(", "),
    ...shown.map((file, i) => fileLine(file, names[i]!.padEnd(width))),
    ...count > shown.length ? [`  and ${count - shown.length} more`] : [],
    ...omissionsOf(changes).map((line) => `  ${line}`),
  ].join("\n");
}

/** A line for each kind of file that is neither counted nor in a patch. */
export function omissionsOf(changes: Changes | undefined): string[] {
  if (!changes?.checked) return [];
  const { skipped = [], uncertain = [], uncertain_count: count = 0 } = changes;
  const names = (paths: readonly string[]): string => paths.map(shownPath).join(", ");
  const more = count > uncertain.length ? ` and ${count - uncertain.length} more` : "";
  return [
    ...skipped.length > 0 ? [`not compared: ${names(skipped)}`] : [],
    ...count > 0 ? [`changed, but perhaps not during this call: ${names(uncertain)}${more}`] : [],
  ];
}
