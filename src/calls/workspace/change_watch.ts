import type { ChangedFile, Changes, Patch } from "../../base/changes.ts";
import { maskSecrets } from "../../base/text/mask_secrets.ts";
import { compactScript } from "../../base/text/shell_quote.ts";
import type { Survey } from "../../runner/job.ts";
import changesScript from "./changes.sh" with { type: "text" };
import { maskedPatch } from "./masked_patch.ts";
import patchScript from "./patch.sh" with { type: "text" };
import uncertainScript from "./uncertain.sh" with { type: "text" };

export const MOST_FILES = 500;
const MOST_SKIPPED = 10;
const MOST_UNCERTAIN = 20;

const IS_IN_GIT =
  'cd -P . && at=$PWD && until [ -e "$at/.git" ] || [ -z "$at" ]; do at=${at%/*}; done && [ -e "$at/.git" ]';

const ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const CHANGE_OF: Readonly<Record<string, ChangedFile["change"]>> = { A: "added", D: "deleted", R: "renamed" };

/** Undoes git's quoting of a name, which is that of C. */
export function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = [...name.slice(1, -1).matchAll(/\\([0-7]{3})|\\(.)|[^]/gu)].flatMap(([text, octal, letter]) =>
    octal ? parseInt(octal, 8) : ESCAPES[letter ?? ""] ?? [...new TextEncoder().encode(letter ?? text)]
  );
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(new Uint8Array(bytes));
}

/** `raw` is a line of `git diff-tree --raw`, up to the names. */
export function fileOf([prefix, place, added, removed, raw = "", ...names]: readonly string[]): ChangedFile {
  const [oldMode, newMode, oldId, newId, status = ""] = raw.split(" ");
  const slash = [oldId, newId].some((id) => /^f+$/.test(id ?? "")) ? "/" : "";
  const [path = "", from] = names.map((name) => maskSecrets(prefix + unquoted(name) + slash)).reverse();
  const executable = newMode === "100755";
  const wasRead = oldMode !== "160000" && newMode !== "160000";
  return {
    path,
    change: CHANGE_OF[status.charAt(0)] ?? "modified",
    ...from !== undefined && { from },
    ...added === "-" ? { binary: true } : added && { added: Number(added), removed: Number(removed) },
    ...wasRead && status !== "D" && executable !== (oldMode === "100755") && { executable },
    ...place !== "" && { other_branch: true },
  };
}

/** One file's changes in two runs, as one. Undefined if the first made it and the second removed it. */
function combined(first: ChangedFile, second: ChangedFile): ChangedFile | undefined {
  if (second.change === "deleted") return first.change === "added" ? undefined : second;
  const change = first.change === "deleted" ? "modified" : first.change;
  const sum = (key: "added" | "removed"): number => (first[key] ?? 0) + (second[key] ?? 0);
  const lines = (first.added ?? second.added) !== undefined &&
    { added: sum("added"), removed: sum("removed") };
  return { ...first, ...second, change, ...lines };
}

function patchOf(encoded: string, [encoding, extent, unshown]: readonly string[]): Patch {
  try {
    const bytes = encoding === "hex" ? Uint8Array.fromHex(encoded) : Uint8Array.fromBase64(encoded);
    const text = maskedPatch(new TextDecoder().decode(bytes));
    return { text, isCut: extent !== "whole", unshownFiles: Number(unshown) || 0 };
  } catch {
    // A patch that was garbled on its way must not cost the call its answer.
    return { text: "", isCut: true, unshownFiles: 0 };
  }
}

/** Reads what changes.sh prints, over all runs of a call: the agent may be asked again, as to correct its JSON. */
export class ChangeWatch implements Survey {
  readonly script: string;
  readonly condition = IS_IN_GIT;
  readonly #lines: string[][] = [];
  /** Of a patch that is on its way, and not masked yet. */
  readonly #pieces: string[] = [];

  /** A worktree needs no patch, since it keeps the work itself. */
  constructor(private readonly wantsPatch: boolean) {
    this.script = `wants_patch=${wantsPatch}\n${
      compactScript(uncertainScript + patchScript + changesScript)
    }`;
  }

  onLine(line: string): void {
    const fields = line.split("\t");
    const [kind, ...rest] = fields;
    if (kind === "piece") return void this.#pieces.push(rest[0] ?? "");
    const encoded = this.#pieces.splice(0).join("");
    this.#lines.push(kind === "pieces" ? ["patch", JSON.stringify(patchOf(encoded, rest))] : fields);
  }

  /** Lines that bring another watch to the same state. Their patches are masked. */
  get said(): string {
    return this.#lines.map((line) => `${line.join("\t")}\n`).join("");
  }

  /** Whether a run has had its first step, and not its second. */
  get isUnfinished(): boolean {
    return this.#all("end").length < this.#all("root").length;
  }

  #all(kind: string): string[][] {
    return this.#lines.filter(([first]) => first === kind).map((line) => line.slice(1));
  }

  /** Undefined where the job did not run in a git project. */
  get changes(): Changes | undefined {
    const [root, failure] = [this.#all("root")[0]?.[0], this.#all("failed")[0]?.[0]];
    if (failure !== undefined) return { checked: false, reason: maskSecrets(failure) };
    if (root === undefined) return undefined;
    if (this.isUnfinished) {
      return { checked: false, reason: "comparing them took too long, or was cut off" };
    }
    const total = (column: number, kind = "total"): number =>
      this.#all(kind).reduce((sum, numbers) => sum + Number(numbers[column]), 0);
    const uncertain = this.#all("uncertain").slice(0, MOST_UNCERTAIN)
      .map(([prefix, name = ""]) => maskSecrets(prefix + unquoted(name)));
    const folders = this.#all("skipped").map(([prefix, name]) => prefix + (name ? `${unquoted(name)}/` : ""));
    const skipped = [...new Set(folders)].slice(0, MOST_SKIPPED).map(maskSecrets);
    const listed = this.#all("file");
    const byPath = new Map<string, ChangedFile | undefined>();
    for (const fields of listed) {
      // By the name as it was printed, since two can look the same once they are masked.
      const [path, file] = [`${fields[0]}${fields.at(-1)}`, fileOf(fields)];
      const earlier = byPath.get(path);
      byPath.set(path, earlier ? combined(earlier, file) : file);
    }
    const files = [...byPath.values()].filter((file) => file !== undefined);
    return {
      checked: true,
      root: maskSecrets(root),
      count: total(0) - listed.length + files.length,
      added: total(1),
      removed: total(2),
      files: files.slice(0, MOST_FILES),
      ...skipped.length > 0 && { skipped },
      ...uncertain.length > 0 && { uncertain, uncertain_count: total(0, "uncertain-total") },
    };
  }

  /** The patches of all runs, in order. Undefined where no file is known to have changed. */
  get patch(): Patch | undefined {
    const { changes } = this;
    if (!this.wantsPatch || !changes?.checked || changes.count === 0) return undefined;
    const patches = this.#all("patch").map(([json]): Patch => JSON.parse(json!));
    return {
      text: patches.map(({ text }) => text).join(""),
      isCut: patches.some(({ isCut }) => isCut) || this.#all("patched").length < this.#all("end").length,
      unshownFiles: patches.reduce((sum, { unshownFiles }) => sum + unshownFiles, 0),
    };
  }
}
