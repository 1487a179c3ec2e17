import { configError } from "../base/errors.ts";
import { askableAgents } from "../calls/find_agent.ts";
import type { Agent } from "../config/agent.ts";
import { ConfigWatcher } from "../config/agents_file.ts";
import { type Config, loadConfig, parseConfig } from "../config/config.ts";
import { configPath, type Environment } from "../config/environment.ts";
import { callerOf } from "../core/origin.ts";

export class WatchedConfig extends ConfigWatcher<Config> {
  /** The agents that can be asked by name. */
  agents: readonly Agent[] = [];

  static async open(environment: Environment): Promise<WatchedConfig> {
    const empty = await parseConfig({ path: configPath(environment), text: "" });
    const watched: WatchedConfig = new WatchedConfig(environment, empty, async () => {
      const config = await loadConfig(environment);
      watched.agents = await askableAgents(config, environment, callerOf({ environment, face: "tui" }));
      return config;
    });
    await watched.refresh();
    return watched;
  }

  /** A task's worker reads the file for itself, so the last good config is of no use to it. */
  checkCanSend(): void {
    if (this.problem === undefined) return;
    throw configError("nothing is sent while the agents file is broken. Mend it, and try again.");
  }
}
