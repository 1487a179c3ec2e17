import { HailError } from "../../../base/errors.ts";
import { realPathOf, statOrNothing } from "../../../base/files.ts";
import { counted } from "../../../base/text/amounts.ts";
import { absolutePath } from "../../../config/environment.ts";
import { checkIsPerson } from "../../../core/origin.ts";
import type { Services } from "../../../core/services.ts";
import { verifyMissions } from "../../../missions/verify.ts";
import { recordEvent } from "../../../store/missions/events.ts";
import { importTransaction } from "../../../store/missions/imports.ts";
import { importAudit, importOwnerRecords } from "./audit.ts";
import { importMissions, importProjects } from "./missions.ts";
import { ImportRun, OldHome } from "./old_home.ts";
import { importLanes, importParkedItems, importPlanner, importSkills } from "./planner.ts";

const HOME_ENTRIES = [
  "ACTIVE_CONTEXT.json",
  "OWNER_CONTRACT.json",
  "missions",
  "inbox",
  "audit",
  "skills",
];

// The planner comes before the missions, since an imported end of a day revokes the leases granted before it.
const STEPS = [
  importLanes,
  importPlanner,
  importProjects,
  importMissions,
  importParkedItems,
  importOwnerRecords,
  importSkills,
  importAudit,
];

/** Imports a HAI_HOME into the journal in one transaction, and only reads the home. Returns what it did. */
export function importHai(
  { from, dryRun = false }: { from?: string; dryRun?: boolean },
  { environment, journal, warn }: Pick<Services, "environment" | "journal" | "warn">,
): string[] {
  checkIsPerson(environment.variables, "import HAI-MCP's state");
  const folder = absolutePath(from || environment.variables.HAI_HOME || "~/.hai", environment);
  if (!HOME_ENTRIES.some((name) => statOrNothing(`${folder}/${name}`))) {
    throw new HailError("not_found", `${folder} holds nothing of HAI-MCP's. Name its HAI_HOME with --from.`);
  }
  const home = new OldHome(realPathOf(folder));
  const run = new ImportRun(home, journal());
  const { counts } = run;
  const { problems } = importTransaction(journal(), dryRun, () => {
    for (const step of STEPS) step(run);
    if (counts.size > 0) {
      recordEvent(journal(), "hai_imported", { from: home.root, counts: Object.fromEntries(counts) });
    }
    return verifyMissions(journal());
  });
  const { leftOut } = home;
  for (const [name, reason] of leftOut) warn(`left out ${name}: ${reason}.`);
  if (problems[0]) {
    warn(`an audit chain or a contract does not verify: ${problems[0].message}. Run: hail mission verify`);
  }
  const [imported, left] = dryRun ? ["would import", "would leave"] : ["imported", "left"];
  const lines = [...counts].map(([noun, count]) => `${imported} ${counted(count, noun)}`);
  if (counts.size === 0) lines.push(`nothing in ${folder} is new to hail`);
  if (leftOut.length > 0) {
    const files = counted(leftOut.length, "file");
    lines.push(`${left} out ${files}, in whole or part. Keep ${folder} until you have seen to that`);
  }
  return lines;
}
