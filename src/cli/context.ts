import { configError, HailError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { endingSignals } from "../base/platform.ts";
import { checkAccess, checkMayEnd } from "../calls/access.ts";
import type { Admission } from "../calls/admit.ts";
import { type Config, loadConfig, parseConfig } from "../config/config.ts";
import { absolutePath, type Environment, hailHome, type Variables } from "../config/environment.ts";
import { PERSON } from "../config/names.ts";
import { maskSecretsOf } from "../config/own_secrets.ts";
import type { Access } from "../config/policy.ts";
import type { TomlFile } from "../config/toml_file.ts";
import { openJournal } from "../core/open_journal.ts";
import { agentInEnvironment, callerOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { Runner } from "../runner/runner.ts";
import { EXTENSIONS } from "../setup/extensions.ts";
import type { Journal } from "../store/journal.ts";
import { isDaemonRunning } from "../store/process_locks.ts";
import { reapedOnFirstUse } from "../store/reap.ts";
import { UpgradeDelayed } from "../store/upgrade_readiness.ts";
import type { CommandIndex, Needs } from "./command_spec.ts";
import type { Streams, Terminal } from "./terminal.ts";

/** The process that the command line runs in, or a test's stand-in for it. */
export interface Host {
  readonly environment: Environment;
  readonly streams: Streams;
  /** Gives up a permission. */
  readonly drop: (name: "run" | "net" | "ffi") => void;
}

/** What one run of the command line has to work with. Costly things are opened on first use. */
export class CliContext {
  readonly environment: Environment;
  readonly runner: Runner;
  isQuiet = false;
  #config?: Promise<Config>;
  #journal?: Journal;

  constructor(readonly host: Host, readonly terminal: Terminal, readonly commands: CommandIndex) {
    this.environment = host.environment;
    this.runner = new Runner(this.environment);
    maskSecretsOf(this.environment);
  }

  readonly warn = (message: string): void => {
    if (!this.isQuiet) this.terminal.remark(`warning: ${message}`);
  };

  readonly inform = (message: string): void => {
    if (!this.isQuiet) this.terminal.remark(message);
  };

  readonly journal: () => Journal = reapedOnFirstUse(() =>
    this.#journal ??= openJournal(this.environment, this.runner, this.warn)
  );

  warnIfHidesCommand(agent: string): void {
    const clash = `the agent "${agent}" hides the command "hail ${agent}".`;
    if (this.commands.has(agent)) this.warn(`${clash} To use both, rename it in the agents file.`);
  }

  /** Prints the config's warnings the first time. */
  config(): Promise<Config> {
    return this.#config ??= loadConfig(this.environment).then((config) => {
      config.warnings.forEach(this.warn);
      return config;
    });
  }

  /** Takes the config from this text, whatever the file holds now. */
  useAgentsFile(file: TomlFile): void {
    this.#config = parseConfig(file, this.environment.variables);
  }

  /** The agent that is running this command, or the person. */
  get caller(): string {
    return callerOf(this.basics);
  }

  /** Throws unless `cli_access` lets the caller use `command`. The person may, whatever the config. */
  async checkAccess(needed: Access, command: string): Promise<void> {
    if (needed === "none" || !agentInEnvironment(this.environment.variables)) return;
    checkAccess(await this.services(), needed, `hail ${command}`);
  }

  /** Throws unless `cli_access` lets the caller end work that `starter` began. */
  async checkMayEnd(starter: string | undefined, what: string): Promise<void> {
    if (this.caller !== PERSON) checkMayEnd(await this.services(), starter, what);
  }

  /** The services that need no config. */
  get basics(): Omit<Services, "config"> {
    const { environment, runner, journal, warn } = this;
    return { environment, runner, journal, warn, face: "cli" };
  }

  async services(): Promise<Services> {
    return { ...this.basics, inform: this.inform, config: await this.config(), extensions: EXTENSIONS };
  }

  /** With HAIL_DEBUG=1, sends the stack trace of each error to stderr, or else to the log of that name in hail's home. */
  async traceErrors(logName?: string): Promise<void> {
    const { environment, terminal } = this;
    if (environment.variables.HAIL_DEBUG !== "1") return;
    const { traceErrors } = await import("./debug.ts");
    if (logName === undefined) return await traceErrors((trace) => terminal.remark(`debug: ${trace}`));
    const { Log } = await import("../daemon/log.ts");
    const log = new Log(`${hailHome(environment)}/${logName}`, environment.clock);
    await traceErrors((trace) => trace.split("\n").forEach((line) => log.write("error", line)));
  }

  /** Whether the daemon is an earlier hail's, which this process will have to replace if it upgrades the journal. */
  mayReplaceDaemon(): boolean {
    try {
      return isDaemonRunning(hailHome(this.environment)) && this.journal().hasEndedDaemon;
    } catch (error) {
      // The command reports any other fault, if it needs the journal.
      return error instanceof UpgradeDelayed;
    }
  }

  /** Gives up the permissions that a command with these needs has no use for. */
  keepOnly(needs: Needs): void {
    if (needs === "files") this.host.drop("run");
    if (needs === "files" || needs === "programs") this.host.drop("net");
  }

  /** Gives up the network, unless a route of this process's one call may need the daemon. */
  readonly dropNetUnlessNeeded = ({ plan, fallbacks }: Admission): void => {
    const mayNeedDaemon = [plan, ...fallbacks].some(({ agent, settings }) =>
      agent.target.needsDaemon || settings.needsApproval || settings.allowances?.includes("ask")
    );
    if (!mayNeedDaemon) this.host.drop("net");
  };

  /** A context with other variables, which the caller closes. */
  withVariables(variables: Variables): CliContext {
    const host = { ...this.host, environment: { ...this.environment, variables } };
    return new CliContext(host, this.terminal, this.commands);
  }

  /** A context that reads another agents file, as do the agents that it starts. The caller closes it. */
  withConfig(file: string): CliContext {
    const { environment } = this;
    if (this.caller !== PERSON) {
      throw new HailError("refused", "only the person can use --config. Do not retry.");
    }
    const HAIL_CONFIG = absolutePath(file, environment);
    if (!statOrNothing(HAIL_CONFIG)) throw configError(`there is no file ${HAIL_CONFIG}. Correct --config.`);
    if (/\.ya?ml$/i.test(file)) {
      throw configError(`${file} is YAML. Convert it with: hail import hermes-action --from ${file}`);
    }
    return this.withVariables({ ...environment.variables, HAIL_CONFIG });
  }

  /** Runs `work` with a signal that aborts on Ctrl-C or SIGTERM, so that it can end what it started. */
  async interruptible<T>(
    work: (signal: AbortSignal) => Promise<T>,
    reasonFor = (name: Deno.Signal) => new HailError("interrupted", `interrupted by ${name}.`),
  ): Promise<T> {
    const interrupt = new AbortController();
    // Deno undoes `nohup`. Like it, hail carries on after a hang-up if its output does not go to the terminal.
    const hasTerminal = this.terminal.isOutputTerminal || this.terminal.isErrorTerminal;
    const onSignal = (name: Deno.Signal): void => {
      if (name === "SIGHUP" && !hasTerminal) return;
      interrupt.abort(reasonFor(name));
    };
    const listeners = endingSignals().map((name) => [name, () => onSignal(name)] as const);
    for (const [name, listener] of listeners) Deno.addSignalListener(name, listener);
    try {
      return await work(interrupt.signal);
    } finally {
      for (const [name, listener] of listeners) Deno.removeSignalListener(name, listener);
    }
  }

  async close(): Promise<void> {
    const watchdogGone = this.runner.close();
    this.#journal?.close();
    await watchdogGone;
  }
}
