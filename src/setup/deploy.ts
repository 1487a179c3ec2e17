import { basename, dirname, join, resolve } from "node:path";
import INSTALLER from "../../scripts/install" with { type: "text" };
import { HailError, messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { maskedEnd } from "../base/text/mask_secrets.ts";
import { plainText } from "../base/text/plain_text.ts";
import { absolutePath, type Environment } from "../config/environment.ts";
import { AGENT_FIELDS } from "../config/read_agent.ts";
import { checkIsPerson } from "../core/origin.ts";
import { type Ending, type Job, plainJob, type RunOptions } from "../runner/job.ts";
import { SH } from "../runner/local_shell.ts";
import type { Runner } from "../runner/runner.ts";
import { VERSION } from "../runner/self.ts";
import { ownFile } from "./own_command.ts";

export interface DeployRequest {
  readonly host: string;
  /** An archive on this machine, to install in place of the running hail. */
  readonly from?: string;
  /** A folder on the far side. The installer's default is `~/.local`. */
  readonly prefix?: string;
}

export interface DeployOptions {
  readonly environment: Environment;
  readonly runner: Runner;
  readonly signal: AbortSignal;
  readonly onUpload: (bytes: number) => void;
}

async function archiveFor({ host, from }: DeployRequest, options: DeployOptions): Promise<Archive> {
  const { environment, runner, signal } = options;
  const source = from === undefined ? ownBuild() : await readArchive(absolutePath(from, environment));
  const remote = { host, isPinned: false, reuseConnection: false };
  const job = { ...shellJob(INSTALLER, "--target"), remote };
  const target = await outputOf(host, signal, (options) => runner.run(job, options));
  const built = typeof source === "string" ? Deno.build.target : source.target ?? target;
  if (built !== target) {
    throw new HailError(
      "usage",
      `${host} is ${target}, and ${from ?? "this hail"} is for ${built}. ` +
        `Give its archive: --from hail-${VERSION}-${target}.tar.gz`,
    );
  }
  return typeof source === "string" ? await packBuild(source, runner, signal) : source;
}

/** Installs or upgrades hail on another machine, and resolves to what the installer said there. */
export async function deploy(request: DeployRequest, options: DeployOptions): Promise<string> {
  const { host, prefix } = request;
  checkIsPerson(options.environment.variables, "deploy hail");
  if (!AGENT_FIELDS.host.read(host)) {
    throw new HailError("usage", `"${host}" is no host. Give ${AGENT_FIELDS.host.expected}.`);
  }
  if (prefix === "") throw new HailError("usage", "--prefix is empty. Give a folder, or leave it out.");
  const { bytes, sha256 } = await archiveFor(request, options);
  options.onUpload(bytes.length);
  const { argv } = shellJob(INSTALLER, "-", "--sha256", sha256, ...prefix ? ["--prefix", prefix] : []);
  return await outputOf(host, options.signal, (run) => options.runner.upload({ host, argv, bytes }, run));
}

/** Where the bundle and Deno are, beside the launcher. */
export const RUNTIME_FOLDER = "hail-runtime";

/** macOS's tar would add files of its own. */
const PACK = `cd "$1" && COPYFILE_DISABLE=1 tar -chf "$2" hail ${RUNTIME_FOLDER} && gzip -1 "$2"`;

interface Archive {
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
async function readArchive(path: string): Promise<Archive> {
  const bytes = await Deno.readFile(path).catch((cause) => {
    const problem = cause instanceof Deno.errors.NotFound
      ? `there is no file ${path}`
      : `cannot read ${path} (${messageOf(cause)})`;
    throw new HailError("usage", `${problem}. Correct --from.`, { cause });
  });
  const sha256 = await sha256Of(bytes);
  if ((listedSum(path) ?? sha256) !== sha256) {
    const message = `${path} does not match SHA256SUMS, so it is damaged. Get it again.`;
    throw new HailError("could_not_run", message);
  }
  return { bytes, sha256, target: /-((?:x86_64|aarch64)-[a-z-]+)\.tar\.gz$/.exec(path)?.[1] };
}

/** The executable or launcher of this hail. Throws if it runs from source, and so has none. */
function ownBuild(): string {
  const file = ownFile();
  if (file && import.meta.url.endsWith(".js")) return file;
  throw new HailError(
    "usage",
    "this hail runs from source, so it has no build to copy. Give an archive with --from: " +
      "a release's, or the one from scripts/build --archive.",
  );
}

async function packBuild(file: string, runner: Runner, signal: AbortSignal): Promise<Archive> {
  const folder = Deno.makeTempDirSync({ prefix: "hail-deploy-" });
  try {
    const job = shellJob(PACK, dirname(file), resolve(folder, "archive"));
    await outputOf("this machine", signal, (options) => runner.run(job, options));
    return await readArchive(join(folder, "archive.gz"));
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

function shellJob(script: string, ...args: string[]): Job {
  return plainJob({ argv: [SH, "-c", script, "install", ...args], secretVariables: [], timeoutSeconds: 60 });
}

/** What one step of a deploy printed. Throws unless it succeeded. */
async function outputOf(
  machine: string,
  signal: AbortSignal,
  run: (options: RunOptions) => Promise<Ending>,
): Promise<string> {
  let output = "";
  const ending = await run({ signal, onOutput: (text) => output += text });
  if (ending.kind === "exited" && ending.code === 0) return plainText(output).trim();
  signal.throwIfAborted();
  if (ending.kind === "not_started") throw ending.error;
  if (ending.kind !== "exited") {
    throw new HailError(
      "temporary",
      `the connection to ${machine} broke. It has either what it had or the whole new hail. Deploy again.`,
    );
  }
  const said = maskedEnd(ending.stderr.replace(/^install: /gm, ""), 900);
  const message = `nothing was installed. On ${machine}: ${said || `exit code ${ending.code}`}`;
  throw new HailError("could_not_run", message);
}
