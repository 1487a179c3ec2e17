import { callerOf } from "../calls/origin.ts";
import type { Services } from "../calls/services.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { type Environment, hailHome } from "../config/environment.ts";
import { HailError } from "../errors.ts";
import { Journal } from "../journal/journal.ts";
import { Runner } from "../runner/runner.ts";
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
  }

  readonly warn = (message: string): void => {
    if (!this.isQuiet) this.terminal.remark(`warning: ${message}`);
  };

  readonly journal = (): Journal => this.#journal ??= new Journal(hailHome(this.environment));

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
    return callerOf({ environment: this.environment, isPersonsFace: true });
  }

  async services(): Promise<Services> {
    const { environment, runner, journal, warn } = this;
    return { environment, runner, journal, warn, config: await this.config(), isPersonsFace: true };
  }

  /** Runs `work` with a signal that aborts on Ctrl-C or SIGTERM, so that it can end what it started. */
  async interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const interrupt = new AbortController();
    // Deno undoes `nohup`. Like it, hail carries on after a hang-up if its output does not go to the terminal.
    const hasTerminal = this.terminal.isOutputTerminal || this.terminal.isErrorTerminal;
    const listeners = (["SIGINT", "SIGTERM", "SIGHUP"] as const).map((name) => {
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
