import { messageOf } from "../base/errors.ts";
import { statOrNothing } from "../base/files.ts";
import { configPath, type Environment } from "../config/environment.ts";
import { type HumanSettings, loadHumanSettings } from "../config/human.ts";
import type { Log } from "./log.ts";

/** The settings as the file has them. A faulty file leaves the last good ones in force, so a slip loses no answer. */
export class FollowedSettings {
  current?: HumanSettings;
  problem?: string;
  /** Tells an edit of the file. */
  #stamp?: string;
  #following = Promise.resolve();

  constructor(
    readonly environment: Environment,
    readonly log: Log,
    readonly onRead: (settings: HumanSettings) => void,
  ) {}

  /** Has the file, and the token files, read at the next `follow` even if it has not changed. */
  markStale(): void {
    this.#stamp = undefined;
  }

  /** Resolves once any edit so far has been taken in. */
  readonly follow = (): Promise<void> => this.#following = this.#following.then(() => this.#read());

  async #read(): Promise<void> {
    const file = statOrNothing(configPath(this.environment));
    const stamp = `${file?.mtime?.getTime()} ${file?.size} ${file?.ino}`;
    if (stamp === this.#stamp) return;
    this.#stamp = stamp;
    try {
      this.current = await loadHumanSettings(this.environment);
      this.problem = undefined;
      this.log.level = this.current.logLevel;
      this.onRead(this.current);
    } catch (error) {
      if (this.problem !== messageOf(error)) this.log.write("error", this.problem = messageOf(error));
    }
  }
}
