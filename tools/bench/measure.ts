import type { Machine } from "../../tests/support/machine.ts";

/** One figure and the most that it may be. */
export interface Result {
  readonly work: string;
  readonly detail: string;
  readonly value: number;
  readonly limit: number;
  readonly unit: "×" | " MB" | " ms" | "%" | "";
}

export type Goal = () => Promise<Result[]>;
type Work = () => Promise<unknown>;

/** Keeps the guards counting, and out of the way. */
export const ROOMY_POLICY = { policy: { rate_per_minute: 1_000_000 } };

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** Times the two sides in turns, after one round to warm up, and compares their medians. */
export async function compare(
  work: string,
  limit: number,
  rounds: number,
  sides: [Work, Work],
): Promise<Result> {
  const times: [number[], number[]] = [[], []];
  for (let round = -1; round < rounds; round++) {
    for (const side of [0, 1] as const) {
      const start = performance.now();
      await sides[side]();
      if (round >= 0) times[side].push(performance.now() - start);
    }
  }
  const [measured, baseline] = [median(times[0]), median(times[1])];
  const detail = `${measured.toFixed(1)} ms / ${baseline.toFixed(1)} ms`;
  return { work, detail, value: measured / baseline, limit, unit: "×" };
}

/** Work that runs a program in the machine's environment, and fails unless it succeeds. */
export function running(machine: Machine, program: string, ...args: string[]): Work {
  const command = new Deno.Command(program, {
    args,
    clearEnv: true,
    env: machine.env,
    cwd: machine.home,
    stdin: "null",
  });
  return async () => {
    const { success, stderr } = await command.output();
    if (!success) throw new Error(`${program} ${args.join(" ")} failed: ${new TextDecoder().decode(stderr)}`);
  };
}

/** Linux counts a process's time in these. */
const TICKS_A_SECOND = 100;

/** The processor time that a process has used so far. Linux only. */
export function processorSeconds(pid: number): number {
  const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1]!.split(" ");
  return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
}
