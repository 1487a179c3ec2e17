import INSTALLER from "../../../scripts/install" with { type: "text" };
import { HailError } from "../../base/errors.ts";
import { absolutePath, type Environment } from "../../config/environment.ts";
import { AGENT_FIELDS } from "../../config/read_agent.ts";
import { checkIsPerson } from "../../core/person_check.ts";
import type { Runner } from "../../runner/runner.ts";
import { VERSION } from "../../runner/self.ts";
import { type Archive, ownBuild, packBuild, readArchive } from "./archive.ts";
import { outputOf, shellJob } from "./step.ts";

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
  const job = {
    ...shellJob(INSTALLER, "--target"),
    remote: { host, isPinned: false, reuseConnection: false },
  };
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
