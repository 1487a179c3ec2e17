import { HailError } from "../../../base/errors.ts";
import { realPathOf, statOrNothing } from "../../../base/files.ts";
import { counted } from "../../../base/text/amounts.ts";
import { absolutePath } from "../../../config/environment.ts";
import { checkIsPerson } from "../../../core/person_check.ts";
import type { Services } from "../../../core/services.ts";
import { recordEvent } from "../../../missions/events.ts";
import { type Problem, verifyMissions } from "../../../missions/verify.ts";
import type { Journal } from "../../../store/journal.ts";
import { bringAudit } from "./audit.ts";
import { bringLanes } from "./lanes.ts";
import { bringMissions } from "./missions.ts";
import { OldHome } from "./old_home.ts";
import { bringOwnerRecords } from "./owner.ts";
import { bringParkedItems } from "./parked_items.ts";
import { bringDesk } from "./planner.ts";
import { bringProjects } from "./projects.ts";
import { bringSkills } from "./skills.ts";
import { Transfer } from "./transfer.ts";

const SIGNS_OF_A_HOME = [
  "ACTIVE_CONTEXT.json",
  "OWNER_CONTRACT.json",
  "missions",
  "inbox",
  "audit",
  "skills",
];

// The desk comes before the missions, whose leases a later stop ends.
const STEPS = [
  bringLanes,
  bringDesk,
  bringProjects,
  bringMissions,
  bringParkedItems,
  bringOwnerRecords,
  bringSkills,
  bringAudit,
];

function bringAll(
  home: OldHome,
  journal: Journal,
  dryRun: boolean,
): { counts: ReadonlyMap<string, number>; problems: readonly Problem[] } {
  const transfer = new Transfer(home, journal);
  return journal.transaction(() => {
    journal.run("SAVEPOINT import");
    for (const step of STEPS) step(transfer);
    if (transfer.counts.size > 0) {
      recordEvent(journal, "hai_imported", { from: home.root, counts: Object.fromEntries(transfer.counts) });
    }
    const { problems } = verifyMissions(journal);
    if (dryRun) journal.run("ROLLBACK TO import");
    return { counts: transfer.counts, problems };
  });
}

/** Brings a HAI_HOME into the journal in one transaction, and only reads the home. Returns what it did. */
export function importHai(
  { from, dryRun = false }: { from?: string; dryRun?: boolean },
  { environment, journal, warn }: Pick<Services, "environment" | "journal" | "warn">,
): string[] {
  checkIsPerson(environment.variables, "import HAI-MCP's state");
  const folder = absolutePath(from || environment.variables.HAI_HOME || "~/.hai", environment);
  if (!SIGNS_OF_A_HOME.some((name) => statOrNothing(`${folder}/${name}`))) {
    throw new HailError("not_found", `${folder} holds nothing of HAI-MCP's. Name its HAI_HOME with --from.`);
  }
  const home = new OldHome(realPathOf(folder));
  const { counts, problems } = bringAll(home, journal(), dryRun);
  const { leftOut } = home;
  for (const [name, reason] of leftOut) warn(`left out ${name}: ${reason}.`);
  if (problems[0]) {
    warn(`an audit chain or a contract does not verify: ${problems[0].message}. Run: hail mission verify`);
  }
  const [imported, left] = dryRun ? ["would import", "would leave"] : ["imported", "left"];
  return [
    ...[...counts].map(([noun, count]) => `${imported} ${counted(count, noun)}`),
    ...(counts.size === 0 ? [`nothing in ${folder} is new to hail`] : []),
    ...(leftOut.length > 0
      ? [
        `${left} out ${
          counted(leftOut.length, "file")
        }, in whole or part. Keep ${folder} until you have seen to that`,
      ]
      : []),
  ];
}
