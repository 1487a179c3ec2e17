import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Machine, type RunOptions } from "./machine.ts";
import { locate, OWN_MOUNTS } from "./programs.ts";
import { until } from "./waiting.ts";

const DISK_BYTES = 24 * 1024 * 1024;

/** A line of sh that uses up the disk. */
export const FILL = 'cat /dev/zero >>"$HOME/ballast" 2>/dev/null';

/** A machine whose home is a disk of its own, which only its programs see. SQLite cannot `query` it from outside. */
export class SmallDisk extends Machine {
  readonly #holder = new Deno.Command(locate("unshare")!, {
    args: [
      ...OWN_MOUNTS,
      "sh",
      "-c",
      `mount -t tmpfs -o size=${DISK_BYTES} disk "$0" && mkdir "$0/tmp" && exec cat`,
      this.home,
    ],
    stdin: "piped",
  }).spawn();

  static async mount() {
    const machine = new SmallDisk();
    machine.env.TMPDIR = `${machine.home}/tmp`;
    // Deno tidies its cache as it starts, which would free a little space at random.
    machine.env.DENO_DIR = `${machine.root}/cache`;
    await until("the disk is mounted", () => existsSync(machine.path("tmp")));
    return machine;
  }

  override path(inHome: string) {
    return inHome.startsWith("/proc/") ? inHome : `/proc/${this.#holder.pid}/root${super.path(inHome)}`;
  }

  override script(name: string, body: string) {
    return super.script(name, body).replace(/^\/proc\/\d+\/root/, "");
  }

  override spawn(program: string, args: string[], options?: RunOptions) {
    const entry = [`--target=${this.#holder.pid}`, "--user", "--mount", "--preserve-credentials"];
    return super.spawn("nsenter", [...entry, "sh", "-c", 'cd && exec "$@"', "sh", program, ...args], options);
  }

  fill() {
    const more = () => Deno.writeFileSync(this.path("ballast"), new Uint8Array(DISK_BYTES), { append: true });
    assert.throws(more, /No space/);
  }

  free() {
    Deno.removeSync(this.path("ballast"));
  }

  async makeReadOnly() {
    delete this.env.DENO_DIR;
    const { code, stderr } = await this.spawn("mount", ["-o", "remount,ro,bind", this.home]).done;
    assert.equal(code, 0, stderr);
  }

  override async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]().finally(async () => {
      await this.#holder.stdin.close();
      await this.#holder.status;
    });
  }
}
