// A shell in a throwaway home, where `hail` is this same hail and knows nothing of the person's.

import { until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { isLocked, parentFolder, realPathOf, statOrNothing } from "../../base/files.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import { type Environment, isWindows, userHome, type Variables } from "../../config/environment.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { plainJob } from "../../runner/job.ts";
import { SH } from "../../runner/local_shell.ts";
import { Runner } from "../../runner/runner.ts";
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../../runner/self.ts";
import { isQueueKept } from "../../store/queue.ts";

const LINE_SECONDS = 120;
const WORKERS_MS = 30_000;
/** What could lead to the person's own journal, config, messengers or repository. */
const PERSONAL = /^(?:HAIL|HAI|HITL|GIT|XDG)_/;

/** Deno's cache stays where it is, or a hail that runs from source or from a URL would be downloaded again. */
function runtimeCache(environment: Environment): Variables {
  const { DENO_DIR, XDG_CACHE_HOME } = environment.variables;
  if (DENO_DIR || isWindows(environment)) return {};
  const usual = `${userHome(environment)}/${Deno.build.os === "darwin" ? "Library/Caches" : ".cache"}`;
  return { DENO_DIR: `${XDG_CACHE_HOME || usual}/deno` };
}

export class DemoShell {
  readonly home = realPathOf(Deno.makeTempDirSync({ prefix: "hail-demo-" }));
  readonly #runner: Runner;

  constructor(environment: Environment, private readonly signal: AbortSignal) {
    const kept = Object.entries(environment.variables).filter(([name]) =>
      !PERSONAL.test(name) && !isCallerVariable(name)
    );
    const own = { HOME: this.home, GIT_CONFIG_NOSYSTEM: "1", ...runtimeCache(environment) };
    this.#runner = new Runner({
      ...environment,
      cwd: this.home,
      variables: { ...Object.fromEntries(kept), ...own },
    });
    // Deno files its cache under the registry that this names.
    const npmSettings = `${userHome(environment)}/.npmrc`;
    if (!isWindows(environment) && statOrNothing(npmSettings)) {
      Deno.symlinkSync(npmSettings, `${this.home}/.npmrc`);
    }
  }

  write(inHome: string, text: string): void {
    Deno.mkdirSync(parentFolder(`${this.home}/${inHome}`), { recursive: true });
    Deno.writeTextFileSync(`${this.home}/${inHome}`, text);
  }

  /** Runs a line in `folder`. An interrupt waits for its end, since a `send` that is cut short may leave a worker unseen. */
  async run(folder: string, line: string): Promise<{ readonly code: number; readonly output: string }> {
    this.signal.throwIfAborted();
    const hail = shellCommand(["env", ...RUNTIME_ASSIGNMENTS, ...selfCommand()]);
    const job = plainJob({
      argv: [SH, "-c", `hail() { ${hail} "$@"; }; exec 2>&1 </dev/null; ${line}`],
      cwd: `${this.home}/${folder}`,
      secretVariables: [],
      timeoutSeconds: LINE_SECONDS,
    });
    const { ending, output } = await collectOutput(this.#runner, job, new AbortController().signal);
    this.signal.throwIfAborted();
    if (ending.kind === "not_started") throw ending.error;
    if (ending.kind === "exited") return { code: ending.code, output };
    throw new HailError(
      "temporary",
      `the demo's "${line}" did not end in ${LINE_SECONDS} s. Try again on a quieter machine.`,
    );
  }

  /** Removes the home once its workers have ended, since they would make it anew. */
  async close(): Promise<void> {
    const state = `${this.home}/.hail`;
    const isInUse = (): boolean =>
      statOrNothing(`${state}/running`) !== undefined &&
      (isQueueKept(state) ||
        [...Deno.readDirSync(`${state}/running`)].some(({ name }) => isLocked(`${state}/running/${name}`)));
    await until(() => !isInUse() || undefined, AbortSignal.timeout(WORKERS_MS));
    await this.#runner.close();
    Deno.removeSync(this.home, { recursive: true });
  }
}
