// Fills dist/ with the files of a release.

import { VERSION } from "../src/runner/self.ts";
import { bundle } from "./bundle.ts";
import { replaceDist } from "./dist.ts";
import { packArchive, packMcpb, writeChecksums } from "./packing.ts";
import { writeProgram } from "./program.ts";
import { TARGETS } from "./targets.ts";

async function releaseTarget(target: string, work: string, into: string): Promise<string[]> {
  const build = `${work}/${target}`;
  await Deno.mkdir(build);
  await writeProgram(`${work}/bundle`, build, target);
  return [await packArchive(build, target, into), await packMcpb(build, target, into)];
}

await replaceDist(async (staging) => {
  const [tag, ...chosen] = Deno.args;
  if (tag !== `v${VERSION}`) {
    throw new Error(
      `deno.json has version ${VERSION}, so the tag must be v${VERSION}, not ${tag ?? "missing"}.`,
    );
  }
  const unknown = chosen.find((target) => !Object.hasOwn(TARGETS, target));
  if (unknown) throw new Error(`${unknown} is no target. Choose from: ${Object.keys(TARGETS).join(" ")}`);

  const work = `${staging}/work`;
  await bundle(`${work}/bundle`);
  await Deno.copyFile("scripts/install", `${staging}/install`);
  const names = ["install"];
  for (const target of chosen.length > 0 ? chosen : Object.keys(TARGETS)) {
    names.push(...await releaseTarget(target, work, staging));
  }
  await Deno.remove(work, { recursive: true });
  await writeChecksums(staging, names);
  return [...names, "SHA256SUMS"].map((name) => `dist/${name}`).join("\n");
});
