import { listProfiles, profileLine } from "../../calls/list_profiles.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, { json }: JsonFlags): Promise<void> {
  const services = await session.services();
  const profiles = await listProfiles(services);
  for (const profile of profiles) session.terminal.print(json ? jsonLine(profile) : profileLine(profile));
  if (profiles.length > 0 || json) return;
  session.terminal.remark(`no profiles yet. Add one as [profiles.NAME] in ${services.config.path}`);
}
