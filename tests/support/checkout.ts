import { cpSync, globSync } from "node:fs";
import { dirname } from "node:path";
import { type Machine, ROOT } from "./machine.ts";

const BUILD_INPUTS = "mod.ts deno.json deno.lock LICENSE .gitignore src presets integrations scripts tools";

/** A copy of the working tree, so that a build replaces no dist/ that other tests are running. */
export function copyCheckout(machine: Machine) {
  const folder = `${machine.root}/checkout`;
  for (const path of BUILD_INPUTS.split(" ")) {
    cpSync(`${ROOT}/${path}`, `${folder}/${path}`, { recursive: true });
  }
  return folder;
}

/** What the scripts need to find the suite's own Deno and packages. */
export function buildVariables() {
  const { DENO_DIR, NPM_CONFIG_REGISTRY } = Deno.env.toObject();
  const PATH = `${dirname(Deno.execPath())}:/usr/bin:/bin`;
  return { PATH, DENO_DIR, NO_COLOR: "1", ...NPM_CONFIG_REGISTRY && { NPM_CONFIG_REGISTRY } };
}

/** Every file that hail needs as text at run time. It goes by the tree, so that one that nothing imports counts. */
export function assets() {
  const patterns = [
    "presets/*",
    "integrations/claude-code/**",
    "integrations/common/*",
    "integrations/opencode/*",
    "integrations/pi/*",
    "integrations/plugin/skills/**",
    "src/**",
    "scripts/install",
  ];
  return globSync(patterns, { cwd: ROOT }).filter((path) =>
    Deno.statSync(`${ROOT}/${path}`).isFile && !/^src\/.*\.tsx?$|\.d\.ts$/.test(path)
  );
}
