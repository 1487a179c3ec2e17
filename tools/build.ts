// Builds dist/hail for this machine, in the form that a release has.

import { bundle } from "./bundle.ts";
import { replaceDist } from "./dist.ts";
import { packArchive, writeChecksums } from "./packing.ts";
import { writeProgram } from "./program.ts";
import { programName } from "./targets.ts";

await replaceDist(async (staging) => {
  const unknown = Deno.args.find((arg) => arg !== "--archive");
  if (unknown !== undefined) throw new Error(`There is no flag ${unknown}. Usage: scripts/build [--archive]`);
  const { target } = Deno.build;
  await bundle(`${staging}/bundle`);
  await writeProgram(`${staging}/bundle`, staging, target);
  await Deno.remove(`${staging}/bundle`, { recursive: true });
  const summary = `Built dist/${programName(target)}.`;
  if (!Deno.args.includes("--archive")) return summary;
  const name = await packArchive(staging, target, staging);
  await writeChecksums(staging, [name]);
  return `${summary}\nPacked dist/${name}, and wrote dist/SHA256SUMS.`;
});
