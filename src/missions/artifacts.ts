// A project's artifacts are plain files, which people edit too. Nothing here follows a link out of their folder.

import { messageOf } from "../base/errors.ts";
import { parentFolder, removeIfPresent, statOrNothing, withOpenFile } from "../base/files.ts";
import { isInside, PLATFORM } from "../base/platform.ts";
import { countCharacters } from "../base/text/characters.ts";
import { decodeLossily } from "../base/text/encoding.ts";
import type { JsonObject } from "../base/text/json.ts";
import { withUnixLineEnds } from "../base/text/plain_text.ts";
import { randomHex } from "../base/text/short_ids.ts";
import type { Environment } from "../config/environment.ts";
import { projectRoot, resolvePath } from "./project_path.ts";
import { invalidArgs, Refusal } from "./refusal.ts";

/** The spelling is HAI-MCP's. */
const FOLDER_NAME = "Projek-Managment";
export const NEXT_STEP = "NEXT_STEP.md";
export const PROPOSAL = "NEXT_STEP.proposed.md";
/** From the project's root. */
export const PROPOSAL_PATH = `${FOLDER_NAME}/${PROPOSAL}`;
export const LARGEST_ARTIFACT_BYTES = 1024 * 1024;

const STEP_RECORDS = [
  "EXECUTOR_HANDOFF",
  "EXECUTION_REPORT",
  "VALIDATION_REPORT",
  "VERIFICATION_REPORT",
  "LOOP_STATUS",
  "BLOCKED_LOG",
];
const ARTIFACT_NAMES = [
  "PROJECT_STATE.md",
  "PROMPT.md",
  "INTENT.md",
  "CODE_STATE.md",
  "BRIEFING.md",
  NEXT_STEP,
  PROPOSAL,
  ...STEP_RECORDS.map((kind) => `${kind}_${NEXT_STEP}`),
  "DRIFT_LOG.md",
];

export interface ArtifactFolder {
  /** The project's real path. */
  readonly project: string;
  /** The folder's real path, inside the project. */
  readonly path: string;
  readonly exists: boolean;
}

export interface Artifact {
  readonly path: string;
  /** With `\n` line ends and no byte order mark, however it was saved. */
  readonly text: string;
  /** False if the file goes on past `LARGEST_ARTIFACT_BYTES`. */
  readonly isWhole: boolean;
}

function within(root: string, name: string): string | undefined {
  const path = resolvePath(root, name);
  return path !== undefined && isInside(root, path) ? path : undefined;
}

/** Where `name` leads from the real folder `root`. Throws `path_outside_root` if that is not inside it. */
export function confined(root: string, name: string): string {
  const path = within(root, name);
  if (path !== undefined) return path;
  throw new Refusal("path_outside_root", `${root}/${name} links out of ${root}. Replace the link.`);
}

/** Throws `invalid_args`, `missing_project` or `path_outside_root`. */
export function artifactFolder(projectPath: string, environment: Environment): ArtifactFolder {
  const project = projectRoot(projectPath, environment);
  const path = confined(project, FOLDER_NAME);
  return { project, path, exists: statOrNothing(path)?.isDirectory ?? false };
}

/** What a result says of the folder. */
export function folderFields({ project, path, exists }: ArtifactFolder): JsonObject {
  return { project_path: project, artifact_dir: path, artifact_dir_exists: exists };
}

/** The real path of an artifact that is a regular file inside the folder. Reading a FIFO would wait for ever. */
export function artifactFile(folder: ArtifactFolder, name: string): string | undefined {
  const path = within(folder.path, name);
  return path !== undefined && statOrNothing(path)?.isFile ? path : undefined;
}

/** Turns a failure of the file system into a refusal. */
export function onDisk<T>(doing: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Error) || error instanceof Refusal) throw error;
    const [reason] = messageOf(error).split(" (os error");
    throw invalidArgs(`cannot ${doing}: ${reason}. Correct that, and call again.`);
  }
}

/** At most one byte more than the limit. */
export function readArtifactBytes(folder: ArtifactFolder, name: string): Uint8Array | undefined {
  const path = artifactFile(folder, name);
  if (path === undefined) return undefined;
  return onDisk(`read ${path}`, () =>
    withOpenFile(path, { read: true }, (file) => {
      const bytes = new Uint8Array(Math.min(file.statSync().size, LARGEST_ARTIFACT_BYTES + 1));
      let size = 0;
      for (let more; size < bytes.length && (more = file.readSync(bytes.subarray(size)));) size += more;
      return bytes.subarray(0, size);
    }));
}

/** Undefined if it is missing, is no regular file, or links out of the folder. */
export function readArtifact(folder: ArtifactFolder, name: string): Artifact | undefined {
  const read = readArtifactBytes(folder, name);
  if (!read) return undefined;
  const bytes = read.subarray(0, LARGEST_ARTIFACT_BYTES);
  const isWhole = bytes.length === read.length;
  const text = decodeLossily(bytes, !isWhole);
  return { path: `${folder.path}/${name}`, text: withUnixLineEnds(text), isWhole };
}

/** Readers see the old file or the new one. A link at `path` is replaced, never followed. */
export function writeArtifact(path: string, text: string): void {
  onDisk(`write ${path}`, () => {
    Deno.mkdirSync(parentFolder(path), { recursive: true });
    const existing = statOrNothing(path);
    const draft = `${path}.${randomHex(8)}.tmp`;
    try {
      const mode = existing?.isFile ? existing.mode! & 0o777 : undefined;
      Deno.writeTextFileSync(draft, text, { createNew: true, mode });
      // Windows flushes only a file that is open for writing, which its mode may forbid elsewhere.
      withOpenFile(draft, { read: true, write: PLATFORM === "windows" }, (file) => file.syncSync());
      Deno.renameSync(draft, path);
    } finally {
      removeIfPresent(draft);
    }
  });
}

/** The start of each known artifact. `maxChars` counts for each file, and is kept from 500 to 20,000. */
export function readArtifacts(project: string, maxChars: number, environment: Environment): JsonObject {
  const folder = artifactFolder(project, environment);
  if (maxChars < 1) throw invalidArgs("max_chars is below 1. Give 500 to 20000.");
  const limit = Math.min(Math.max(maxChars, 500), 20_000);
  const artifacts: Record<string, JsonObject> = {};
  for (const name of ARTIFACT_NAMES) {
    const artifact = readArtifact(folder, name);
    if (!artifact) continue;
    const chars = countCharacters(artifact.text);
    const content = Array.from(artifact.text.slice(0, 2 * limit)).slice(0, limit).join("");
    artifacts[name] = { path: artifact.path, chars, truncated: chars > limit, content };
  }
  return { ...folderFields(folder), present: Object.keys(artifacts).sort(), artifacts };
}
