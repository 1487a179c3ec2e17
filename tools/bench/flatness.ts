// Puts a server through many calls, and compares what it holds late in the run with what it held early. Linux only.

import { median, type Result } from "./measure.ts";

const CALLS = 10_000;
const CALLS_A_SAMPLE = 100;
const LANES = 4;

/** Each kind of call, with its share in a hundred. It throws if the call does not end as it should. */
export type Mix =
  readonly (readonly [share: number, call: (serial: number, lane: number) => Promise<unknown>])[];

interface Sample {
  readonly megabytes: number;
  readonly descriptors: number;
  readonly children: number;
}

function sampleOf(pid: number): Sample {
  const namesIn = (folder: string): string[] => [...Deno.readDirSync(folder)].map(({ name }) => name);
  const childrenOf = (thread: string): string[] => {
    try {
      return Deno.readTextFileSync(`/proc/${pid}/task/${thread}/children`).match(/\d+/g) ?? [];
    } catch {
      // The thread has just ended.
      return [];
    }
  };
  return {
    // Without the program's own pages, which the system may drop and read again at any time.
    megabytes: Number(/RssAnon:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))![1]) / 1024,
    descriptors: namesIn(`/proc/${pid}/fd`).length,
    children: namesIn(`/proc/${pid}/task`).flatMap(childrenOf).length,
  };
}

/** Makes the calls four at a time, and takes a sample after each hundred, while none is under way. */
export async function measureFlatness(name: string, pid: number, mix: Mix): Promise<Result[]> {
  const calls = mix.flatMap(([share, call]) => Array<typeof call>(share).fill(call));
  if (calls.length !== CALLS_A_SAMPLE) throw new Error(`The shares of ${name} add up to ${calls.length}.`);
  const samples: Sample[] = [];
  for (let serial = 0; serial < CALLS; samples.push(sampleOf(pid))) {
    const end = serial + CALLS_A_SAMPLE;
    await Promise.all(Array.from({ length: LANES }, async (_, lane) => {
      // A stride that shares no factor with 100 reaches every call, and mixes the kinds.
      while (serial < end) await calls[serial * 37 % calls.length]!(serial++, lane);
    }));
  }
  // The first fifth is left out: code is still being loaded and compiled, and SQLite's cache is filling.
  const fifth = samples.length / 5;
  const growth = (what: string, key: keyof Sample, limit: number, unit: Result["unit"]): Result => {
    const [early, late] = [samples.slice(fifth, 2 * fifth), samples.slice(-fifth)].map((part) =>
      Math.round(median(part.map((sample) => sample[key])))
    );
    return {
      work: `${name}: growth in ${what}`,
      detail: `${early} → ${late}`,
      value: late! - early!,
      limit,
      unit,
    };
  };
  return [
    growth("memory", "megabytes", 5, " MB"),
    growth("file descriptors", "descriptors", 2, ""),
    growth("child processes", "children", 0, ""),
  ];
}
