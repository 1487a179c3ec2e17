import type { Snapshot } from "./snapshot.ts";

function isIgnoredIn({ ignored }: Snapshot, path: string): boolean {
  const names = path.split("/");
  return ignored.has(path) || names.some((_, i) => ignored.has(`${names.slice(0, i + 1).join("/")}/`));
}

/** Whether git sees nothing of the folder that was asked about. */
export function isHidden(snapshot: Snapshot): boolean {
  const { prefix, files } = snapshot;
  return prefix !== "" && isIgnoredIn(snapshot, prefix) &&
    !files.keys().some((path) => path.startsWith(prefix));
}

/** The paths whose content differs, or that a new commit gave other content than they had. Relative to the top. */
export function changedPaths(before: Snapshot, after: Snapshot): string[] {
  const different = [...new Set([...before.files.keys(), ...after.files.keys()])].filter((path) => {
    const [old, current] = [before.files.get(path), after.files.get(path)];
    return old?.hash !== current?.hash || old?.kind !== current?.kind;
  });
  // New rules show or hide files that nobody touched.
  const hasNewRules = different.some((path) => /(?:^|\/)\.git(?:ignore|\/info\/exclude)$/.test(path));
  const wasOnlyShownOrHidden = (path: string): boolean =>
    [before, after].some((side) => !side.files.has(path) && isIgnoredIn(side, path));
  const committed = after.committed.filter(({ path, hash }) => before.files.get(path)?.hash !== hash);
  return [
    ...new Set([
      ...different.filter((path) => !hasNewRules || !wasOnlyShownOrHidden(path)),
      ...committed.map(({ path }) => path),
    ]),
  ].sort();
}

/** `path` as seen from the folder that `prefix` leads to. */
export function fromProject(prefix: string, path: string): string {
  const [folders, names] = [prefix.split("/").filter(Boolean), path.split("/")];
  const apart = folders.findIndex((folder, i) => folder !== names[i]);
  const shared = apart < 0 ? folders.length : apart;
  return [...folders.slice(shared).fill(".."), ...names.slice(shared)].join("/");
}
