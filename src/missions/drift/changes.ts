import { pathRoot } from "../../base/platform.ts";
import type { Snapshot } from "./snapshot.ts";

function isSkippedIn({ skipped }: Snapshot, path: string): boolean {
  const names = path.split("/");
  return names.some((_, i) => skipped.has(names.slice(0, i + 1).join("/")));
}

/** Whether the folder that was asked about is itself too large to compare. */
export function isHidden(snapshot: Snapshot): boolean {
  return isSkippedIn(snapshot, snapshot.prefix);
}

/**
 * The paths whose content differs, or that a new commit gave other content than they had. A folder that was too
 * large at only one of the two times stands for its files, with a closing slash.
 */
export function changedPaths(before: Snapshot, after: Snapshot): string[] {
  const different = [...new Set([...before.files.keys(), ...after.files.keys()])].filter((path) => {
    const [old, current] = [before.files.get(path), after.files.get(path)];
    return (old?.hash !== current?.hash || old?.kind !== current?.kind) &&
      ![before, after].some((side) => !side.files.has(path) && isSkippedIn(side, path));
  });
  const folders = [...before.skipped.symmetricDifference(after.skipped)].map((folder) => `${folder}/`);
  const committed = after.committed.filter(({ path, hash }) => before.files.get(path)?.hash !== hash);
  return [...new Set([...different, ...folders, ...committed.map(({ path }) => path)])].sort();
}

/** `path` as seen from the folder that `prefix` leads to. */
export function fromProject(prefix: string, path: string): string {
  if (pathRoot(path)) return path;
  const [folders, names] = [prefix.split("/").filter(Boolean), path.split("/")];
  const apart = folders.findIndex((folder, i) => folder !== names[i]);
  const shared = apart < 0 ? folders.length : apart;
  return [...folders.slice(shared).fill(".."), ...names.slice(shared)].join("/");
}
