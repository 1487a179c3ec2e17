import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { PROC } from "./system.ts";
import { isAlive, signal, until, untilGone } from "./waiting.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const HAIL = resolve(Deno.env.get("HAIL_BIN") ?? `${ROOT}/dist/hail`);

export const RUN_LIMIT_MS = 90_000;
/** The folder that scripts/offline keeps in memory. */
const HOMES = Deno.env.get("HAIL_TEST_HOMES") || undefined;

export interface RunOptions {
  /** `null` leaves stdin open and silent. */
  stdin?: string | Uint8Array | null;
  env?: Record<string, string>;
  cwd?: string;
  limitMs?: number;
}

/** A fresh home folder, with an environment that holds nothing of the real one. */
export class Machine implements AsyncDisposable {
  readonly root = Deno.realPathSync(Deno.makeTempDirSync(HOMES ? { dir: HOMES } : { prefix: "hail-test-" }));
  readonly home: string;
  readonly env: Record<string, string>;
  /** The hail that is installed. */
  program = HAIL;
  readonly #cleanUps = new AsyncDisposableStack();

  constructor(homeName = "home") {
    this.home = `${this.root}/${homeName}`;
    Deno.mkdirSync(`${this.home}/tools`, { recursive: true });
    Deno.mkdirSync(`${this.root}/tmp`);
    if (HOMES) {
      // Compiling hail anew in each home would triple the cost of each command's first start.
      for (const folder of [`${HOMES}/code-cache`, `${this.home}/.cache`]) {
        Deno.mkdirSync(folder, { recursive: true });
      }
      Deno.symlinkSync(`${HOMES}/code-cache`, `${this.home}/.cache/deno`);
    }
    // The system's folders come without /usr/local/bin, where the user's own agents may be.
    this.env = {
      HOME: this.home,
      PATH: `${this.home}/tools:/usr/bin:/bin`,
      TMPDIR: `${this.root}/tmp`,
      LANG: "C.UTF-8",
    };
  }

  get configPath() {
    return this.path(".config/hail/agents.toml");
  }

  path(inHome: string) {
    return resolve(this.home, inHome);
  }

  has(inHome: string) {
    return existsSync(this.path(inHome));
  }

  read(inHome: string) {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(this.path(inHome)));
  }

  write(inHome: string, content: string | Uint8Array, mode = 0o644) {
    const path = this.path(inHome);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content, {
      mode,
    });
    return path;
  }

  /** A shell script, on PATH unless the name holds a slash. */
  script(name: string, body: string) {
    return this.write(name.includes("/") ? name : `tools/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  }

  configure(config: string | object) {
    this.write(this.configPath, typeof config === "string" ? config : stringify(config));
  }

  /** Configures one agent, `fake`, that runs `body`. */
  fake(body: string, settings: Record<string, unknown> = {}, tables: object = {}) {
    this.agents({ fake: [body, settings] }, tables);
  }

  /** Configures an agent for each entry: the body of its script, alone or with its settings. */
  agents(entries: Record<string, string | [string, Record<string, unknown>]>, tables: object = {}) {
    const agents = Object.entries(entries).map(([name, entry]) => {
      const [body, settings] = typeof entry === "string" ? [entry, {}] : entry;
      const program = this.script(`${name}-agent`, body);
      return [name, { ...(settings.preset ? { bin: program } : { command: program }), ...settings }];
    });
    this.configure({ agents: Object.fromEntries(agents), ...tables });
  }

  /** Starts a program in a process group of its own. */
  spawn(
    program: string,
    args: string[],
    { stdin = "", env, cwd = this.home, limitMs = RUN_LIMIT_MS }: RunOptions = {},
  ) {
    const child = new Deno.Command(program, {
      args,
      cwd,
      clearEnv: true,
      env: { ...this.env, ...env },
      detached: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const input = child.stdin.getWriter();
    const send = (data: string | Uint8Array) =>
      input.write(typeof data === "string" ? new TextEncoder().encode(data) : data).catch(() => {});
    const endInput = () => input.close().catch(() => {});
    if (stdin !== null) send(stdin).then(endInput);

    const soFar = { stdout: "", stderr: "" };
    const collect = async (name: "stdout" | "stderr") => {
      for await (const text of child[name].pipeThrough(new TextDecoderStream())) soFar[name] += text;
    };
    let hasExited = false;
    const kill = (name: Deno.Signal = "SIGKILL") => hasExited || signal(child.pid, name);
    const limit = setTimeout(kill, limitMs);
    const exited = child.status.finally(() => hasExited = true);
    const done = Promise.all([exited, collect("stdout"), collect("stderr")]).then(async ([{ code }]) => {
      clearTimeout(limit);
      await endInput();
      return { code, ...soFar };
    });
    this.#cleanUps.defer(async () => {
      kill();
      await done;
    });
    return { pid: child.pid, soFar, send, endInput, kill, done };
  }

  start(args: string[], options?: RunOptions) {
    return this.spawn(this.program, args, options);
  }

  hail(args: string[], options?: RunOptions) {
    return this.start(args, options).done;
  }

  /** Runs hail, expects success, and returns stdout without its last newline. */
  async ok(args: string[], options?: RunOptions) {
    const { code, stdout, stderr } = await this.hail(args, options);
    assert.equal(code, 0, `hail ${args.join(" ").slice(0, 200)} exited ${code}: ${stderr}`);
    return stdout.replace(/\n$/, "");
  }

  /** Runs hail, expects it to fail with `code` and an empty stdout, and returns stderr. */
  async fails(code: number, args: string[], reason: RegExp, options?: RunOptions) {
    const result = await this.hail(args, options);
    assert.equal(result.code, code, `hail ${args.join(" ").slice(0, 200)}: ${result.stdout}${result.stderr}`);
    assert.match(result.stderr, reason);
    assert.equal(result.stdout, "");
    return result.stderr;
  }

  async json(args: string[], options?: RunOptions) {
    return jsonLines(await this.ok([...args, "--json"], options));
  }

  /** What `hail log` shows of every message, or of those of one kind, oldest first. */
  async messages(kind?: string) {
    return (await this.json(["log", "-n", "1000"])).filter((message) =>
      (kind ?? message.kind) === message.kind
    );
  }

  /** Reads the journal without going through hail. */
  query(sql: string, ...parameters: (string | number)[]) {
    if (!this.has(".hail/hail.db")) return [];
    using database = new DatabaseSync(this.path(".hail/hail.db"), { timeout: 15_000 });
    return database.prepare(sql).all(...parameters).map((row) => ({ ...row }));
  }

  /** The kinds of the stored messages, in order. `hail log` might first record the end of dead work. */
  kinds() {
    return this.query("SELECT kind FROM messages ORDER BY id").map(({ kind }) => kind);
  }

  lastText() {
    return String(this.query("SELECT text FROM messages ORDER BY id DESC LIMIT 1")[0].text);
  }

  /** The lines of a file that scripts append to. */
  lines(inHome: string) {
    return this.has(inHome) ? this.read(inHome).split("\n").slice(0, -1) : [];
  }

  /** Waits for a script to write `NAME.pid`. Whatever is written down that way is ended with the machine. */
  pid(name: string) {
    return until(`${name}.pid is written`, () => Number(this.lines(`${name}.pid`)[0]));
  }

  defer(cleanUp: () => void | Promise<void>) {
    this.#cleanUps.defer(cleanUp);
  }

  /** The process id of the worker or server that answers for a task. */
  ownerOf(task: string) {
    return parseInt(
      String(this.query("SELECT holder FROM calls WHERE task = ? ORDER BY ask DESC", task)[0].holder),
    );
  }

  /** Workers outlive their senders, so a test that fails midway would leave them running. */
  async #endWorkers() {
    const owners = this.has(".hail/running") ? [...Deno.readDirSync(this.path(".hail/running"))] : [];
    const pids = owners.flatMap(({ name }) => {
      try {
        using lock = Deno.openSync(this.path(`.hail/running/${name}`));
        return lock.tryLockSync(false) ? [] : [parseInt(name)];
      } catch {
        return [];
      }
    }).filter((pid) => pid !== Deno.pid);
    for (const pid of pids) signal(pid, "SIGKILL");
    await untilGone(...pids);
  }

  /** The process ids of the daemons that have started in this home, in order. */
  daemons() {
    return this.lines(".hail/daemon.log").flatMap((line) => /started as process (\d+)/.exec(line)?.[1] ?? [])
      .map(Number);
  }

  /** After the askers, which would start another. One that is still starting is found by its home. */
  async #endDaemon() {
    const isOurs = (path: string) => {
      try {
        return Deno.readTextFileSync(`${path}/cmdline`).endsWith("_daemon\0") &&
          Deno.readTextFileSync(`${path}/environ`).split("\0").includes(`HOME=${this.home}`);
      } catch {
        return false;
      }
    };
    const pids = this.has(".hail") ? processIds().filter((pid) => isOurs(`${PROC}/${pid}`)) : [];
    for (const pid of pids) signal(pid, "SIGKILL");
    await untilGone(...pids);
  }

  async [Symbol.asyncDispose]() {
    await this.#endWorkers();
    for (const file of globSync("*.pid", { cwd: this.home })) {
      for (const pid of this.lines(file).map(Number)) if (pid > 1 && isAlive(pid)) signal(pid, "SIGKILL");
    }
    await this.#cleanUps.disposeAsync().finally(() => this.#endDaemon());
    await until(
      "the home folder is removed",
      () => Deno.remove(this.root, { recursive: true }).then(() => true, () => false),
    );
  }
}

function processIds() {
  return existsSync(PROC) ? [...Deno.readDirSync(PROC)].map(({ name }) => Number(name)).filter(Boolean) : [];
}

export function jsonLines(text: string) {
  return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

/** The part of a prompt that follows hail's header. */
export function messageIn(prompt: string) {
  return prompt.slice(prompt.indexOf("\n---\n") + 5);
}

export function fixture(name: string) {
  return Deno.readTextFileSync(`${ROOT}/tests/fixtures/${name}`);
}

/** A line of sh that waits until the test writes `name` into the home folder. */
export function gate(name = "go") {
  return `until [ -e "$HOME/${name}" ]; do sleep 0.05; done`;
}
