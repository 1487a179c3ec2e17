import { settlesWithin } from "../base/async.ts";
import { statOrNothing } from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";
import { shellCommand, shellQuote } from "../base/text/shell_quote.ts";
import { Child } from "./child.ts";
import type { Limits } from "./job.ts";
import { BASH, SH, withFamilyScript } from "./local_shell.ts";
import watchdogScript from "./watchdog.sh" with { type: "text" };

const BEAT_MS = 1000;
/** The shell does nothing to a job before hail has been silent for this long. */
const SILENCE_MS = 2500;
const ANSWER_LIMIT_MS = 5000;

interface Watch {
  /** The job's process, whose descendants' groups are noted. The command finds them in `$groups`. */
  readonly root?: number;
  readonly limits?: Limits;
}

interface Order extends Watch {
  readonly slot: number;
  readonly command: string;
  groups: string;
}

/** Debian's sh cannot wait for a line with a time limit, and would need a process for that. */
function shellProgram(): [string, ...string[]] {
  return statOrNothing(BASH) ? [BASH, "--posix", "--norc"] : [SH];
}

/**
 * An idle shell that acts where hail cannot. It reads its orders from a pipe. It carries them out when the system
 * closes that at hail's death, and keeps a job's limits while hail is suspended or stuck. One serves all of a
 * process's jobs. On Windows it does nothing: Deno has the system end hail's children with it.
 */
export class Watchdog {
  readonly #orders = new Map<string, Order>();
  #shell?: Child;
  #unprotect?: () => void;
  #slots = 0;
  #isBeating = false;
  #sentAt = 0;
  /** Resolves once all that the shell said during hail's last silence has been read. */
  #caughtUp?: PromiseWithResolvers<void>;
  #unfinishedLine = "";

  constructor(private readonly env: Readonly<Record<string, string>>, private readonly platform = PLATFORM) {
  }

  /** Sets the command to run for `key` should hail die, or be unable to keep the limits. */
  arm(key: string, command: string, watch: Watch = {}): Promise<void> {
    const sent = this.#send(() =>
      this.#orders.set(key, { ...watch, command, slot: ++this.#slots, groups: "" })
    );
    if (watch.root || watch.limits) this.#beat();
    return sent;
  }

  /** The process groups that the job's descendants were last seen in. */
  groupsOf(key: string): string {
    return this.#orders.get(key)?.groups ?? "";
  }

  /** When this resolves, `onEnforced` has been called for every job that the shell has ended. */
  async catchUp(): Promise<void> {
    if (this.#wasSilent()) await this.#send();
    if (this.#caughtUp) await settlesWithin(this.#caughtUp.promise, ANSWER_LIMIT_MS);
  }

  async disarm(key: string): Promise<void> {
    await this.catchUp();
    await this.#send(() => this.#orders.delete(key));
  }

  #isWatching(): boolean {
    return this.#shell !== undefined && this.#orders.values().some(({ root, limits }) => root || limits);
  }

  #wasSilent(): boolean {
    return this.#isWatching() && performance.now() - this.#sentAt > SILENCE_MS;
  }

  async #beat(): Promise<void> {
    if (this.#isBeating) return;
    this.#isBeating = true;
    while (this.#isWatching()) {
      await settlesWithin(new Promise(() => {}), BEAT_MS);
      // The groups that hail knows are old after a silence, and must not replace the shell's.
      await this.catchUp();
      if (this.#isWatching()) this.#send(undefined, "note_all");
    }
    this.#isBeating = false;
  }

  readonly #onOutput = (text: string): void => {
    const lines = (this.#unfinishedLine + text).split("\n");
    this.#unfinishedLine = lines.pop()!;
    for (const [event, slot, ...details] of lines.map((line) => line.split(" "))) {
      const order = this.#orders.values().find((each) => each.slot === Number(slot));
      if (event === "groups" && order) order.groups = details.join(" ");
      if (event === "enforced") order?.limits?.onEnforced();
      if (event === "caught-up") {
        this.#caughtUp?.resolve();
        this.#caughtUp = undefined;
      }
    }
  };

  #start(): Child {
    this.#shell?.release();
    // In a variable, because a shell reads a pipe a byte at a time.
    const env = { ...this.env, script: withFamilyScript(watchdogScript) };
    this.#shell = new Child(shellProgram(), { env, cwd: "/", onStdout: this.#onOutput });
    this.#unprotect = this.#shell.protect();
    this.#shell.send('eval "$script"; unset script');
    return this.#shell;
  }

  /** Makes `change` to the orders, and sends them all, as watchdog.sh describes. */
  #send(change?: () => void, action = ":"): Promise<void> {
    if (this.platform === "windows") return Promise.resolve();
    if (this.#wasSilent()) this.#caughtUp ??= Promise.withResolvers();
    change?.();
    const orders = [...this.#orders.values()];
    const calls = orders.map(({ slot, command, root = "", limits }) => {
      const seconds = limits ? Math.min(Math.ceil(limits.secondsLeft()), 2 ** 31 - 1) : "";
      return `"$1" ${shellCommand([slot, command, root, seconds, limits?.stopFile ?? ""].map(String))}; `;
    });
    const steps = [
      `each_order() { ${calls.join("")}:; }`,
      ...orders.map(({ slot, groups }) => `groups_${slot}=${shellQuote(groups)}`),
      "stop_enforcing",
      this.#caughtUp ? "echo caught-up" : action,
      "await_hail",
    ];
    this.#sentAt = performance.now();
    const shell = this.#shell && !this.#shell.hasExited ? this.#shell : this.#start();
    return shell.send(`\n${steps.join("; ")}\n`);
  }

  async close(): Promise<void> {
    const shell = this.#shell;
    this.#shell = undefined;
    this.#unprotect?.();
    shell?.endInput();
    await shell?.exited;
    await shell?.release();
  }
}
