import { PLATFORM } from "../config/platform.ts";
import { shellQuote } from "../text/shell_quote.ts";
import { Child } from "./child.ts";
import { SH, withFamilyScript } from "./local_shell.ts";

/**
 * An idle shell that cleans up if hail is killed outright. It reads its orders from a pipe, which the
 * system closes when hail dies, and then carries out the last ones. One serves all of a process's jobs.
 * On Windows it does nothing: Deno has the system end hail's children with it.
 */
export class Watchdog {
  readonly #orders = new Map<string, string>();
  readonly #env: Readonly<Record<string, string>>;
  #shell?: Child;
  #unprotect?: () => void;

  constructor(env: Readonly<Record<string, string>>, private readonly platform = PLATFORM) {
    this.#env = env;
  }

  /** Sets the command to run for `key` should hail die. */
  arm(key: string, command: string): Promise<void> {
    this.#orders.set(key, command);
    return this.#sendOrders();
  }

  disarm(key: string): Promise<void> {
    this.#orders.delete(key);
    return this.#sendOrders();
  }

  #sendOrders(): Promise<void> {
    if (this.platform === "windows") return Promise.resolve();
    const orders = [...this.#orders.values()].map((command) => `${command} & `).join("");
    const line = `orders=${shellQuote(`${orders}wait`)}\n`;
    if (this.#shell && !this.#shell.hasExited) return this.#shell.send(line);
    this.#shell?.release();
    this.#shell = new Child([SH], { env: this.#env, cwd: "/" });
    this.#unprotect = this.#shell.protect();
    return this.#shell.send(withFamilyScript(`trap '' TERM HUP; trap 'eval "$orders"' EXIT`) + line);
  }

  async close(): Promise<void> {
    this.#unprotect?.();
    this.#shell?.endInput();
    await this.#shell?.exited;
    this.#shell = undefined;
  }
}
