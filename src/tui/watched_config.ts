import { HailError, messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { askableAgents } from "../calls/askable_agents.ts";
import type { Agent } from "../config/agent.ts";
import { type Config, loadConfig, parseConfig } from "../config/config.ts";
import { configPath, type Environment } from "../config/environment.ts";
import { callerOf } from "../core/origin.ts";

/** The agents file as it last was when it could be used. */
export class WatchedConfig {
  /** Why the file as it is now cannot be. */
  problem?: string;
  /** Those that can be asked by name. */
  agents: readonly Agent[] = [];
  #version?: string;

  private constructor(readonly environment: Environment, public current: Config) {}

  static async open(environment: Environment): Promise<WatchedConfig> {
    const watched = new WatchedConfig(
      environment,
      await parseConfig({ path: configPath(environment), text: "" }),
    );
    await watched.look();
    return watched;
  }

  /** A task's worker reads the file for itself, so the last good one is of no use to it. */
  checkCanSend(): void {
    if (this.problem === undefined) return;
    throw new HailError("config", "nothing is sent while the agents file is broken. Mend it, and try again.");
  }

  /** Reads the file if it has changed, or if `isAsked`. True if `current` is new. */
  async look(isAsked = false): Promise<boolean> {
    try {
      const file = statOrNothing(configPath(this.environment));
      const version = JSON.stringify([file?.ino, file?.size, file?.mtime, file?.ctime]);
      if (version === this.#version && !isAsked) return false;
      this.#version = version;
      const { environment } = this;
      const config = await loadConfig(environment);
      this.agents = await askableAgents(config, environment, callerOf({ environment, face: "tui" }));
      this.current = config;
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    return this.problem === undefined;
  }
}
