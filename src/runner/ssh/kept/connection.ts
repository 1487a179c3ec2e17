import { settlesWithin, Wakeup } from "../../../base/async.ts";
import { randomHex } from "../../../base/text/short_ids.ts";
import { type Child, Tail } from "../../child.ts";
import type { Job, Keeping, RunOptions } from "../../job.ts";
import { type Report, reportSplitter } from "../../reports.ts";
import type { SshCall } from "../client.ts";
import { HEARTBEAT_MS } from "../remote_script.ts";
import { attachScript, commandLine, finishSurveyScript, startScript } from "./scripts.ts";
import type { KeptInput, KeptStreams } from "./streams.ts";

/** The far side speaks every two seconds. A link that is silent for this long is given up. */
const SILENCE_LIMIT_MS = 15_000;
const LOOK_MS = 1000;

/** One connection to a kept job: it starts the job if that is still to do, or else follows it. */
export class KeptConnection {
  /** ssh's own words and the login's, or after `collect` the agent's. */
  readonly stderr = new Tail();
  readonly noise = new Tail();
  /** All but those that come again and again. */
  readonly reports: Report[] = [];
  hasOrderedStart = false;
  readonly #wakeup = new Wakeup();
  readonly #inputs: KeptInput[] = [];
  /** The login's output, one character for each byte, until the job's own begins. */
  #beforeOutput: string | undefined = "";
  /** The inputs that the far side has, or that are on their way there. */
  #sent = 0;

  constructor(
    private readonly job: Job,
    private readonly keeping: Keeping,
    private readonly streams: KeptStreams,
    private readonly options: RunOptions,
  ) {}

  find(name: string): Report | undefined {
    return this.reports.find((report) => report.name === name);
  }

  get listeners(): Pick<SshCall, "onStdoutBytes" | "onStderr"> {
    return {
      onStdoutBytes: (bytes) => this.#takeStdout(bytes),
      onStderr: reportSplitter(this.keeping.name, this.stderr.push, (report) => this.#take(report), Infinity),
    };
  }

  #takeStdout(bytes: Uint8Array): void {
    if (this.#beforeOutput !== undefined) {
      const opening = `\x1e${this.keeping.name}output\t\t\n`;
      const text = this.#beforeOutput + new TextDecoder("latin1").decode(bytes);
      const at = text.indexOf(opening);
      this.#beforeOutput = at < 0 ? text.slice(-opening.length) : undefined;
      if (at < 0) return this.noise.push(new TextDecoder().decode(bytes));
      bytes = bytes.subarray(bytes.length - (text.length - at - opening.length));
    }
    this.streams.receive(bytes);
    this.#wakeup.ring();
  }

  #take(report: Report): void {
    const { streams, keeping } = this;
    const { name, details: [first = "", second = ""] } = report;
    streams.noteSign();
    if (name === "beat") return this.options.onWaiting?.(first === "waiting");
    if (name === "stored") return streams.noteStored(Number(first));
    if (name === "input") return void this.#inputs.push(JSON.parse(first));
    this.reports.push(report);
    if (name === "ready" || name === "errors") this.stderr.text = "";
    if (name === "over") streams.detach();
    if (name === "attached") {
      const [count = 0, size = 0, secondsLeft = 0] = first.split(" ").map(Number);
      this.#sent = count;
      const isEnding = this.find("ending") !== undefined;
      streams.attach({ cwd: second, inputs: this.#inputs, count, size, secondsLeft, isEnding });
      keeping.onAttached(isEnding);
    }
    this.#wakeup.ring();
  }

  /** Whether the job has ended, and all that is wanted of its output has come. */
  get isCollected(): boolean {
    const collected = this.find("collected");
    if (!collected) return false;
    const halt = this.find("halted")?.details;
    // Output without end is a reason to stop a job, and need not be fetched then.
    if (halt && this.options.signal.aborted) return true;
    return this.streams.received >= Number(halt?.[1] ?? collected.details[0]);
  }

  #orderStart(ssh: Child): void {
    const { job, keeping, options: { limits, onStart, survey } } = this;
    const left = keeping.run === 1 ? undefined : limits?.secondsLeft();
    const seconds = Math.max(1, Math.ceil(left ?? job.timeoutSeconds));
    keeping.beforeStart();
    this.hasOrderedStart = true;
    ssh.send(startScript(job, keeping, { seconds, isDialogue: onStart !== undefined, survey }));
  }

  /** Resolves once this connection has done what it can, to ssh's exit code if it has exited by itself. */
  async run(ssh: Child): Promise<number | undefined> {
    const { job, keeping, streams, options: { signal, limits, survey } } = this;
    const once = new Set<string>();
    const sendOnce = (...words: string[]): void => {
      if (once.size < once.add(words.join()).size) ssh.send(commandLine(...words));
    };
    const closed = new AbortController();
    for (const cause of [signal, keeping.leave]) {
      cause.addEventListener("abort", this.#wakeup.ring, { signal: closed.signal });
    }
    ssh.exited.then(this.#wakeup.ring);
    streams.onChange = this.#wakeup.ring;
    streams.noteSign();
    ssh.send(attachScript(job, keeping, randomHex(8), streams.inputCount, streams.received));
    let beatAt = performance.now();
    try {
      for (; !ssh.hasExited; await this.#wakeup.wait(LOOK_MS, closed.signal)) {
        if (this.isCollected || keeping.leave.aborted) return undefined;
        // After a suspension, what the far side has said meanwhile may still be waiting to be read.
        if (streams.silenceMs > SILENCE_LIMIT_MS) {
          await settlesWithin(ssh.exited, LOOK_MS);
          if (streams.silenceMs > SILENCE_LIMIT_MS) return undefined;
        }
        if (signal.aborted && keeping.progress() === "none") return undefined;
        if (this.find("absent") && !this.hasOrderedStart) {
          if (keeping.progress() === "started" || keeping.isCalledOff()) return undefined;
          this.#orderStart(ssh);
        }
        if (!this.find("attached")) continue;
        const over = this.find("over");
        if (over) {
          if (survey && over.details[0] === "unfinished" && !once.has("collect")) {
            ssh.send(finishSurveyScript(job, survey));
          }
          sendOnce("collect");
          continue;
        }
        for (const { number, about, text } of streams.unstoredAfter(this.#sent)) {
          ssh.send(commandLine("put", this.#sent = number, about, text));
        }
        if (signal.aborted || streams.wasStopped) sendOnce("signal_keeper", "stop");
        else if (limits && streams.keepsClock && performance.now() - beatAt > HEARTBEAT_MS) {
          beatAt = performance.now();
          ssh.send(commandLine("signal_keeper", "left", Math.ceil(limits.secondsLeft())));
        }
      }
      return await ssh.exited;
    } finally {
      closed.abort();
    }
  }
}
