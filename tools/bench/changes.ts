import { HAIL, Machine } from "../../tests/support/machine.ts";
import { COMMIT, inProject } from "../../tests/support/mission_project.ts";
import { median, type Result, ROOMY_POLICY, running } from "./measure.ts";

const FILES = 5000;
const ROUNDS = 21;
const AGENT =
  'cat >/dev/null; for i in 1 2 3 4 5; do echo $$ >>"src/$i/$i.ts"; done; echo x >"new-$$"; echo OK';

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
  const sides = ["project", "plain"].map((folder) => ({
    ask: running(machine, HAIL, "fake", "--cwd", folder, "hi"),
    times: [] as number[],
  }));
  const [{ changes: listed }] = await machine.json(["fake", "--cwd", "project", "hi"]);
  if (listed?.count !== 6) throw new Error(`The changes are not listed: ${JSON.stringify(listed)}`);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { ask, times } of sides) {
      const start = performance.now();
      await ask();
      times.push(performance.now() - start);
    }
  }
  const [inGit, outside] = sides.map(({ times }) => median(times));
  const detail = `${inGit!.toFixed(1)} ms - ${outside!.toFixed(1)} ms`;
  return [{
    work: "Listing the changes among 5,000 files",
    detail,
    value: inGit! - outside!,
    limit: 300,
    unit: " ms",
  }];
}
