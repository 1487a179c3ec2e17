import { basename, dirname, join } from "node:path";
import { HailError, messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import type { Runner } from "../../runner/runner.ts";
import { ownFile } from "../own_command.ts";
import { outputOf, shellJob } from "./step.ts";

/** Where the portable form keeps its bundle and Deno, beside the launcher. */
export const RUNTIME_FOLDER = "hail-runtime";

/** Through links, because the executable may have been renamed. macOS's tar would add files of its own. */
const PACK = `cd "$1" && ln -s "$2" hail && { [ -z "$3" ] || ln -s "$3" ${RUNTIME_FOLDER}; } &&
COPYFILE_DISABLE=1 tar -chf archive hail* && gzip -1 archive`;

export interface Archive {
  readonly bytes: Uint8Array;
  readonly sha256: string;
  /** What its name says that it was built for. */
  readonly target?: string;
}

export async function sha256Of(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
}

function listedSum(path: string): string | undefined {
  const list = join(dirname(path), "SHA256SUMS");
  if (!statOrNothing(list)?.isFile) return undefined;
  const lines = Deno.readTextFileSync(list).matchAll(/^(\w+) [ *](.*)$/gm);
  return [...lines].find(([, , name]) => name === basename(path))?.[1];
}

/** Throws if a SHA256SUMS beside it lists it with another checksum. */
export async function readArchive(path: string): Promise<Archive> {
  const bytes = await Deno.readFile(path).catch((cause) => {
    const problem = cause instanceof Deno.errors.NotFound
      ? `there is no file ${path}`
      : `cannot read ${path} (${messageOf(cause)})`;
    throw new HailError("usage", `${problem}. Correct --from.`, { cause });
  });
  const sha256 = await sha256Of(bytes);
  if ((listedSum(path) ?? sha256) !== sha256) {
    throw new HailError(
      "could_not_run",
      `${path} does not match SHA256SUMS, so it is damaged. Get it again.`,
    );
  }
  return { bytes, sha256, target: /-((?:x86_64|aarch64)-[a-z-]+)\.tar\.gz$/.exec(path)?.[1] };
}

/** The executable or launcher of this hail. Throws if it runs from source, and so has none. */
export function ownBuild(): string {
  const file = ownFile();
  if (file && (Deno.build.standalone || import.meta.url.endsWith(".js"))) return file;
  throw new HailError(
    "usage",
    "this hail runs from source, so it has no build to copy. Give an archive with --from: " +
      "a release's, or the one from scripts/build --archive.",
  );
}

export async function packBuild(file: string, runner: Runner, signal: AbortSignal): Promise<Archive> {
  const folder = Deno.makeTempDirSync({ prefix: "hail-deploy-" });
  try {
    const job = shellJob(
      PACK,
      folder,
      file,
      Deno.build.standalone ? "" : join(dirname(file), RUNTIME_FOLDER),
    );
    await outputOf("this machine", signal, (options) => runner.run(job, options));
    return await readArchive(join(folder, "archive.gz"));
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
