import { HailError } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { endingSignals } from "../base/platform.ts";
import { checkAccess, checkMayEnd } from "../calls/access.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { absolutePath, type Environment, hailHome } from "../config/environment.ts";
import { PERSON } from "../config/names.ts";
import { maskSecretsOf } from "../config/own_secrets.ts";
import type { Access } from "../config/policy.ts";
import { agentInEnvironment, callerOf } from "../core/origin.ts";
import type { Services } from "../core/services.ts";
import { Runner } from "../runner/runner.ts";
import { Journal } from "../store/journal.ts";
import type { Terminal } from "./terminal.ts";

/** What one run of the command line has to work with. Costly things are opened on first use. */
export class Session {
  readonly runner: Runner;
  isQuiet = false;
  #config?: Promise<Config>;
  #journal?: Journal;

  constructor(
    readonly environment: Environment,
    readonly terminal: Terminal,
    readonly commandNames: readonly string[] = [],
  ) {
    this.runner = new Runner(environment);
    maskSecretsOf(environment);
  }

  readonly warn = (message: string): void => {
    if (!this.isQuiet) this.terminal.remark(`warning: ${message}`);
  };

  readonly inform = (message: string): void => {
    if (!this.isQuiet) this.terminal.remark(message);
  };

  readonly journal = (): Journal =>
    this.#journal ??= new Journal(hailHome(this.environment), this.environment.clock);

  warnIfHidesCommand(agent: string): void {
    if (!this.commandNames.includes(agent)) return;
    this.warn(
      `the agent "${agent}" hides the command "hail ${agent}". To use both, rename it in the agents file.`,
    );
  }

  /** Prints the config's warnings the first time. */
  config(): Promise<Config> {
    return this.#config ??= loadConfig(this.environment).then((config) => {
      config.warnings.forEach(this.warn);
      return config;
    });
  }

  /** The agent that is running this command, or the person. */
  get caller(): string {
    return callerOf({ environment: this.environment, face: "cli" });
  }

  /** Throws unless `cli_access` lets the caller use `command`. The person may, whatever the config. */
  async checkAccess(needed: Access, command: string): Promise<void> {
    if (needed === "none" || !agentInEnvironment(this.environment.variables)) return;
    checkAccess(await this.services(), needed, `hail ${command}`);
  }

  /** The same for ending work that `starter` began. */
  async checkMayEnd(starter: string | undefined, what: string): Promise<void> {
    if (this.caller !== PERSON) checkMayEnd(await this.services(), starter, what);
  }

  async services(): Promise<Services> {
    const { environment, runner, journal, warn, inform } = this;
    return { environment, runner, journal, warn, inform, config: await this.config(), face: "cli" };
  }

  /** Runs `work` in a session that reads another agents file, as do the agents that it starts. */
  async withConfig<T>(file: string, work: (session: Session) => T | Promise<T>): Promise<T> {
    const { environment, terminal, commandNames } = this;
    if (this.caller !== PERSON) {
      throw new HailError("refused", "only the person can use --config. Do not retry.");
    }
    const HAIL_CONFIG = absolutePath(file, environment);
    if (!statOrNothing(HAIL_CONFIG)) {
      throw new HailError("config", `there is no file ${HAIL_CONFIG}. Correct --config.`);
    }
    if (/\.ya?ml$/i.test(file)) {
      throw new HailError(
        "config",
        `${file} is YAML. Convert it with: hail import hermes-action --from ${file}`,
      );
    }
    const session = new Session(
      { ...environment, variables: { ...environment.variables, HAIL_CONFIG } },
      terminal,
      commandNames,
    );
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  /** Runs `work` with a signal that aborts on Ctrl-C or SIGTERM, so that it can end what it started. */
  async interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const interrupt = new AbortController();
    // Deno undoes `nohup`. Like it, hail carries on after a hang-up if its output does not go to the terminal.
    const hasTerminal = this.terminal.isOutputTerminal || this.terminal.isErrorTerminal;
    const listeners = endingSignals().map((name) => {
      const listener = (): void => {
        if (name !== "SIGHUP" || hasTerminal) {
          interrupt.abort(new HailError("interrupted", `interrupted by ${name}.`));
        }
      };
      return [name, listener] as const;
    });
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
