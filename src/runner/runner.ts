import { randomHex } from "../base/text/short_ids.ts";
import { type Environment, isWindows } from "../config/environment.ts";
import type { Ending, Job, Keeping, Limits, Remote, RunOptions } from "./job.ts";
import { runLocally } from "./local.ts";
import { SH } from "./local_shell.ts";
import { inheritedVariables, type SpawnContext } from "./spawn_context.ts";
import type { KeptStreams } from "./ssh/kept/streams.ts";
import type { SshUpload } from "./ssh/upload.ts";
import { Watchdog } from "./watchdog.ts";

/** Starts and ends every child process of hail, on this machine or over SSH. */
export class Runner {
  readonly #watchdog: Watchdog;
  readonly #isWindows: boolean;
  #starting?: Promise<void>;

  constructor(readonly environment: Environment) {
    this.#isWindows = isWindows(environment);
    this.#watchdog = new Watchdog({ PATH: environment.variables.PATH ?? "" }, environment.platform);
  }

  #spawnContext(secretVariables: readonly string[]): SpawnContext {
    const env = inheritedVariables(this.environment, secretVariables);
    return { environment: this.environment, env, watchdog: this.#watchdog };
  }

  /** Runs work that starts no process. If hail is suspended at a limit, the watchdog wakes it to end the work. */
  async wakingAt<T>(limits: Limits | undefined, work: () => Promise<T>): Promise<T> {
    const key = randomHex(16);
    await this.#watchdog.arm(key, ":", { limits: limits && { ...limits, onEnforced() {} } });
    return await work().finally(() => this.#watchdog.disarm(key));
  }

  /** Runs the job at most once. When this resolves, hail has ended whatever of it that it could, unless it has left a `kept` one. */
  async run(
    job: Job,
    options: RunOptions,
    kept?: { keeping: Keeping; streams: KeptStreams },
  ): Promise<Ending> {
    if (options.signal.aborted) return { kind: "stopped", isConfirmed: true, stderr: "" };
    if (job.promptInArguments || job.python) {
      const { withPrivatePrompt } = await import("./private_prompt.ts");
      const changed = withPrivatePrompt(job, Boolean(job.remote) || !this.#isWindows);
      if (changed instanceof Error) return { kind: "not_started", error: changed, isProven: true };
      job = changed;
    }
    if (job.files) job = (await import("./job_files.ts")).withFilesOnInput(job);
    const context = this.#spawnContext(job.secretVariables);
    if (!job.remote && this.#isWindows) {
      return await (await import("./windows/run.ts")).runOnWindows(job, options, context);
    }
    if (!job.remote && options.survey) {
      return await (await import("./survey.ts")).runSurveyed(job, options.survey, options, context);
    }
    if (!job.remote) return await runLocally(job, options, context);
    if (kept) {
      return await (await import("./ssh/kept/run.ts")).runKept(job, job.remote, kept, options, context);
    }
    const { runOverSsh } = await import("./ssh/run.ts");
    return await runOverSsh(job, job.remote, options, context);
  }

  /** Ends and removes kept jobs. True once their host has confirmed that. */
  async discardKept(remote: Remote, names: readonly string[], secrets: readonly string[]): Promise<boolean> {
    const { discardKept } = await import("./ssh/kept/run.ts");
    return await discardKept(remote, names, this.#spawnContext(secrets));
  }

  /** Gives hail's terminal to the job until it ends, and resolves to its exit code. */
  async runOnTerminal(job: Job): Promise<number> {
    const { runOnTerminal } = await import("./on_terminal.ts");
    return await runOnTerminal(job, this.#spawnContext(job.secretVariables));
  }

  /** Logs in over a new connection, and runs nothing, not even a pinned command. */
  async signIn(host: string, secrets: readonly string[], signal: AbortSignal): Promise<Ending> {
    const { signIn } = await import("./ssh/run.ts");
    return await signIn(host, signal, this.#spawnContext(secrets));
  }

  /** Goes the way that `run` would and looks for the program, but never starts it. */
  async probe(job: Job, signal: AbortSignal): Promise<Ending> {
    if (job.remote?.isPinned) return await this.signIn(job.remote.host, job.secretVariables, signal);
    if (!job.remote && this.#isWindows) {
      return (await import("./windows/run.ts")).probeOnWindows(job, this.#spawnContext(job.secretVariables));
    }
    // Exit code 127 is what makes a run look for its program.
    const idle: Job = {
      ...job,
      argv: [SH, "-c", "exit 127"],
      input: "",
      script: undefined,
      files: undefined,
      python: undefined,
    };
    return await this.run(idle, { signal, onOutput() {} });
  }

  /** Runs a command on another machine with bytes on its stdin. To stop it is only to cut those short. */
  async upload(upload: SshUpload, options: RunOptions): Promise<Ending> {
    const { runUpload } = await import("./ssh/upload.ts");
    return await runUpload(upload, options, this.#spawnContext([]));
  }

  /** Starts `hail ARGS` to outlive this process, and gives it `input`. Throws unless it reports that it is ready. */
  async startWorker(args: readonly string[], input: string): Promise<void> {
    const { startWorker } = await import("./worker.ts");
    await startWorker(args, input, this.#spawnContext([]));
  }

  /**
   * Starts `hail ARGS` to outlive this process, with hail's tokens, in what `adapt` makes of a job's environment. With
   * `waits`, throws unless it reports that it is ready.
   */
  startService(
    args: readonly string[],
    adapt: (usual: Environment) => Environment,
    waits: boolean,
  ): Promise<void> {
    const environment = adapt({ ...this.environment, variables: inheritedVariables(this.environment, []) });
    const env = environment.variables as SpawnContext["env"];
    const context = { environment, env, watchdog: this.#watchdog };
    const starting = import("./worker.ts").then(({ startDetached, startWorker }) =>
      waits ? startWorker(args, "", context) : startDetached(args, context)
    );
    this.#starting = starting.catch(() => {});
    return starting;
  }

  /** Has a job for a pinned command run if hail is killed outright. Without a job, calls that off. */
  async runAtDeath(key: string, job: Job | undefined): Promise<void> {
    if (!job?.remote) return await this.#watchdog.disarm(key);
    const { pinnedCommandLine } = await import("./ssh/pinned.ts");
    await this.#watchdog.arm(key, pinnedCommandLine(job, job.remote, this.environment));
  }

  async close(): Promise<void> {
    await Promise.all([this.#watchdog.close(), this.#starting]);
  }
}
