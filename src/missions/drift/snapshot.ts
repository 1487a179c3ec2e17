import { HailError } from "../../base/errors.ts";
import { pathFrom, pathRoot } from "../../base/platform.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import type { Agent } from "../../config/agent.ts";
import type { Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Ending, plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import script from "./snapshot.sh" with { type: "text" };

/** A git project at one moment. Paths are relative to `top`, but for those of git's settings outside it. */
export interface Snapshot {
  readonly top: string;
  /** From `top` to the folder that was asked about, with a closing slash unless it is empty. */
  readonly prefix: string;
  /** The commits at HEAD and at every branch. */
  readonly tips: string;
  readonly files: ReadonlyMap<string, { readonly kind: string; readonly hash: string }>;
  /** The folders that were too large to compare. */
  readonly skipped: ReadonlySet<string>;
  /** What the commits since the earlier snapshot wrote. A deletion has no hash. */
  readonly committed: readonly { readonly path: string; readonly hash?: string }[];
}

const SNAPSHOT_SECONDS = 120;
/** Enough for about a million files. */
const OUTPUT = { characters: 128_000_000, beyond: "stop" } as const;

/** A path of the script's in one spelling, whichever way led to it. */
function tidied(top: string, printed: string): string {
  const plain = printed.replace(/^\.\//, "");
  if (!pathRoot(plain) && !/(?:^|\/)\.{0,2}(?:\/|$)/.test(plain)) return plain;
  const names: string[] = [];
  for (const name of pathFrom(top, plain).split("/")) {
    if (name === "..") names.pop();
    else if (name !== "." && (name !== "" || names.length === 0)) names.push(name);
  }
  const path = names.join("/");
  return path.startsWith(`${top}/`) ? path.slice(top.length + 1) : path;
}

/** Undefined if the output is not whole. */
function parse(output: string): Snapshot | undefined {
  const fields = output.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const files = new Map<string, { kind: string; hash: string }>();
  const skipped = new Set<string>();
  const committed: { path: string; hash?: string }[] = [];
  const awaitingHash: { hash: string }[] = [];
  const [top, prefix, tips] = [next(), next(), next(), next(), next()].filter((_, i) => i % 3 !== 0);
  const nextPath = (): string => tidied(top!, next());
  for (const kind of fields) {
    if (kind === "end") return { top: top!, prefix: prefix!, tips: tips!, files, skipped, committed };
    if (kind === "skipped") skipped.add(nextPath());
    else if (["link", "large", "flags"].includes(kind)) files.set(nextPath(), { kind, hash: next() });
    else if (kind === "unreadable") files.set(nextPath(), { kind, hash: "" });
    else if (kind === "file" || kind === "program") {
      const file = { kind, hash: "" };
      files.set(nextPath(), file);
      awaitingHash.push(file);
    } else if (kind === "hashes") {
      const hashes = next().split("\n");
      awaitingHash.splice(0).forEach((file, i) => file.hash = hashes[i] ?? "");
    } else if (kind.startsWith(":")) {
      const [, mode, , hash] = kind.split(" ");
      const path = next();
      // A submodule's files are compared themselves.
      if (!kind.includes("160000 ")) committed.push({ path, hash: mode === "000000" ? undefined : hash });
    } else return undefined;
  }
}

function problemOf(ending: Ending): string {
  if (ending.kind === "not_started") return ending.error.message;
  if (ending.kind === "stopped") return "reading the project took too long, or it is too large";
  if (ending.kind === "disconnected") return "the connection broke";
  if (/not a git repository/.test(ending.stderr)) return "the folder is not in a git project";
  return maskedExcerpt(ending.stderr, 200) || `git ended with code ${ending.code}`;
}

/** Reads the project's files and git's settings, on the agent's machine. Throws a `HailError` that says why not. */
export async function takeSnapshot(
  { agent, root, isInWorktree }: {
    readonly agent: Agent;
    readonly root?: string;
    readonly isInWorktree?: boolean;
  },
  earlier: Snapshot | undefined,
  { runner, config }: Services,
  signal: AbortSignal,
): Promise<Snapshot> {
  const { host, sshReuse: reuseConnection, path } = agent;
  if (!agent.target.runsScripts) throw new HailError("other", `${agent.name} is behind a pinned key`);
  if (root === undefined) throw new HailError("other", "the contract names no project");
  const job = plainJob({
    remote: host === undefined ? undefined : { host, isPinned: false, reuseConnection },
    path,
    cwd: root,
    secretVariables: config.secretVariables,
    argv: [SH, "-c", script, "hail", script],
    input: earlier ? `known\n${earlier.tips}\n` : "",
    variables: { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", hail_in_worktree: isInWorktree ? "true" : "" },
    timeoutSeconds: SNAPSHOT_SECONDS,
  });
  const { ending, output } = await collectOutput(runner, job, signal, OUTPUT);
  const snapshot = ending.kind === "exited" && ending.code === 0 && parse(output);
  if (snapshot) return snapshot;
  throw new HailError("other", problemOf(ending));
}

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
