import { duration } from "../base/text/times.ts";
import type { Opinion } from "../calls/council.ts";
import { Spinner } from "./spinner.ts";
import type { Terminal } from "./terminal.ts";

const SYNTHESIS = "synthesis by ";

/** On a terminal, a line for each member that says whether it is still working. */
export class CouncilProgress {
  readonly #start = performance.now();
  /** For each line, how it ended, or undefined while it is working. */
  readonly #ends: Map<string, Opinion & { seconds: number } | undefined>;
  readonly #synth?: string;
  readonly #spinner: Spinner;

  constructor(terminal: Terminal, members: readonly string[], synth: string | undefined) {
    this.#ends = new Map(members.map((name) => [name, undefined]));
    this.#synth = synth;
    this.#spinner = new Spinner(terminal, (frame, elapsed) =>
      [...this.#ends].map(([name, end]) => {
        if (!end) return `${frame} ${name} · ${elapsed}`;
        return `${end.ok ? `✓ ${name} answered in` : `✗ ${name} failed after`} ${duration(end.seconds)}`;
      }));
  }

  readonly onOpinion = (opinion: Opinion): void => {
    const isSynthesis = this.#ends.get(opinion.agent) !== undefined || !this.#ends.has(opinion.agent);
    if (isSynthesis) return;
    this.#ends.set(opinion.agent, { ...opinion, seconds: (performance.now() - this.#start) / 1000 });
    if (this.#synth && ![...this.#ends.values()].includes(undefined)) {
      this.#ends.set(SYNTHESIS + this.#synth, undefined);
    }
  };

  close(): void {
    this.#spinner.stop();
  }
}
