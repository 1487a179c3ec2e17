import * as z from "zod";
import { HailError } from "../../../base/errors.ts";
import { realPathOf, statOrNothing } from "../../../base/files.ts";
import { counted } from "../../../base/text/amounts.ts";
import { absolutePath } from "../../../config/environment.ts";
import { checkIsPerson } from "../../../core/origin.ts";
import type { Services } from "../../../core/services.ts";
import { verifyMissions } from "../../../missions/verify.ts";
import {
  chainHeads,
  findEventRow,
  recordEvent,
  saveChainHead,
  saveEventRow,
} from "../../../store/missions/events.ts";
import { canonicalJson } from "../../../store/missions/hai_format.ts";
import { importTransaction, recordImport } from "../../../store/missions/imports.ts";
import { importMissions, importProjects } from "./missions.ts";
import { CHANGED, ImportRun, OldHome } from "./old_home.ts";
import { importLanes, importParkedItems, importPlanner, importSkills } from "./planner.ts";

const HOME_ENTRIES = ["ACTIVE_CONTEXT.json", "OWNER_CONTRACT.json", "missions", "inbox", "audit", "skills"];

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

const HEAD = z.looseObject({ event_id: z.string(), event_hash: z.string(), seq: z.int().positive() });
const EVENT = HEAD.extend({ event_type: z.string(), at: z.string() });

/** The events go in as they are, as a chain of their own, so that their hashes still hold. */
function importAudit(run: ImportRun): void {
  const { home, journal } = run;
  const [head] = home.take(/^audit\/HEAD\.json$/, HEAD);
  const files = home.takeRecords(/^audit\/([^/]+)\.json$/, "event_id", EVENT)
    .sort((a, b) => a.content.seq - b.content.seq);
  const stored = files.map(({ content }) => findEventRow(journal, content.event_id));
  // Never hail's own chain, whose name is "".
  const chain = stored.find((row) => row?.chain)?.chain ?? files[0]?.content.event_id ?? "";
  files.forEach(({ name, content }, i) => {
    const body = canonicalJson(content);
    if (!stored[i]) {
      saveEventRow(journal, { id: content.event_id, seq: content.seq, chain, body });
      run.count("audit event");
    } else if (stored[i].body !== body) {
      home.leaveOut(name, CHANGED);
    }
  });
  // HEAD.json shows a chain that was cut short. A copy of the home that is older must not move it back.
  const last = [head?.content, files.at(-1)?.content].flatMap((event) => event ? [event] : [])
    .sort((a, b) => b.seq - a.seq)[0];
  const known = chainHeads(journal).get(chain);
  if (chain === "") {
    if (head) home.leaveOut(head.name, "none of the events before it could be read");
  } else if (last && last.seq > (known?.seq ?? 0)) {
    saveChainHead(journal, chain, { seq: last.seq, id: last.event_id, hash: last.event_hash });
  }
}

const CHALLENGE = z.looseObject({ challenge_id: z.string(), delivery: z.looseObject({}).nullish() });

/** Kept for the record only: the gate never reads imported challenges, and their salts and hashes are dropped. */
function importOwnerRecords(run: ImportRun): void {
  const { home, journal } = run;
  const challenges = home.takeRecords(/^owner\/challenges\/([^/]+)\.json$/, "challenge_id", CHALLENGE);
  for (const { name, content } of challenges) {
    const { salt: _salt, code_hash: _hash, delivery, ...challenge } = content;
    // An ntfy topic is a secret, and an error may quote the address that holds it.
    const { channel, path, http_status } = delivery ?? {};
    const record = { ...challenge, delivery: { channel, path, http_status } };
    run.count("owner challenge", recordImport(journal, name, record));
  }
  for (const { name, content } of home.take(/^OWNER_CONTRACT\.json$/, z.looseObject({}))) {
    run.count("owner contract", recordImport(journal, name, content));
  }
}
