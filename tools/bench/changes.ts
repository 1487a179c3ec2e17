import { HAIL, Machine } from "../../tests/support/machine.ts";
import { COMMIT, inProject } from "../../tests/support/mission_project.ts";
import { median, type Result, ROOMY_POLICY, running } from "./measure.ts";

const FILES = 5000;
const ROUNDS = 21;
const AGENT =
  'cat >/dev/null; for i in 1 2 3 4 5; do echo $$ >>"src/$i/$i.ts"; done; echo x >"new-$$"; echo OK';

/** More files, and more bytes, than hail reads before a call. */
const UNTRACKED = `mkdir data media; for i in $(seq 3000); do echo $i >data/$i; done
for i in $(seq 20); do head -c 3000000 /dev/urandom >media/$i; done; truncate -s 20G media/video`;

/** The same work on the same files, with and without a repository around them. 50 files are dirty beforehand. */
export async function changes(): Promise<Result[]> {
  await using machine = new Machine();
  machine.fake(AGENT, {}, ROOMY_POLICY);
  for (let i = 0; i < FILES; i++) {
    machine.write(`project/src/${i % 250}/${i}.ts`, `export const value${i} = ${i};\n`.repeat(200));
  }
  await inProject(
    machine,
    `cp -r . ../plain; find src -type f -exec touch -t 202001010000 {} +; git init -q; git add -A; ${COMMIT} -m First
for i in $(seq 10 59); do echo dirty >>src/$i/$i.ts; done`,
  );
  const asks = ["project", "plain"].map((folder) => running(machine, HAIL, "fake", "--cwd", folder, "hi"));
  async function measure(work: string): Promise<Result> {
    const [{ thread, changes: listed }] = await machine.json(["fake", "--cwd", "project", "hi"]);
    const lines = (await machine.ok(["diff", thread])).match(/^\+\w/gm)?.length;
    if (lines !== 6) throw new Error(`The diff has ${lines} new lines: ${JSON.stringify(listed)}`);
    const times = asks.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [i, ask] of asks.entries()) {
        const start = performance.now();
        await ask();
        times[i]!.push(performance.now() - start);
      }
    }
    const [inGit, outside] = times.map(median);
    const detail = `${inGit!.toFixed(1)} ms - ${outside!.toFixed(1)} ms`;
    return { work, detail, value: inGit! - outside!, limit: 300, unit: " ms" };
  }
  const tidy = await measure("Listing the changes among 5,000 files, with their diff");
  await inProject(machine, UNTRACKED);
  return [tidy, await measure("The same, with 3,000 small and 21 large untracked files")];
}
