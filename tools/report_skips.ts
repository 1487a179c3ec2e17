// Lists the suites that were skipped for want of a program. With --no-skips, any skip is a failure.

import { isWanted, locate, PROGRAMS } from "../tests/support/programs.ts";

for (const [name, { suites }] of Object.entries(PROGRAMS)) {
  if (!isWanted(name)) {
    console.log(`Left out for taking minutes: ${suites}. Run it with: scripts/check --all`);
  }
}
const missing = Object.entries(PROGRAMS).filter(([name]) => isWanted(name) && !locate(name));
for (const [name, { suites, install }] of missing) {
  console.log(`Skipped for want of ${name}: ${suites}.\n  Install it with: ${install}`);
}
const isRoot =
  new TextDecoder().decode(new Deno.Command("id", { args: ["-u"] }).outputSync().stdout) === "0\n";
const avoidable = missing.filter(([, { needsHistory, needsRoot }]) =>
  !needsHistory && (isRoot || !needsRoot)
);
if (avoidable.length > 0 && Deno.args.includes("--no-skips")) Deno.exit(1);
