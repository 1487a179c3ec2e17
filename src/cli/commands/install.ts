import { dirname } from "node:path";
import { findProgram } from "../../config/environment.ts";
import { installLink } from "../../setup/install/cli_link.ts";
import { CLAUDE_CODE, PI } from "../../setup/install/clients.ts";
import { install } from "../../setup/install/install.ts";
import { checkFound, foundClients, stepsFor } from "../../setup/install/plan.ts";
import { desktopEntries, preview } from "../../setup/install/preview.ts";
import { realPath } from "../../setup/install/text_file.ts";
import type { InstallFlags } from "../catalog/flags.ts";
import { DEFAULT_LINK_FOLDER, makeChanges, readInstallRequest } from "../install_request.ts";
import { offerService } from "../service_offer.ts";
import type { Session } from "../session.ts";

async function putOnPath(session: Session, flags: InstallFlags): Promise<void> {
  const [link] = await makeChanges(
    session,
    flags,
    (options) => installLink(flags.dir ?? DEFAULT_LINK_FOLDER, options),
  );
  const found = findProgram("hail", session.environment);
  if (!link || flags.dryRun || (found && realPath(found) === realPath(link.path))) return;
  const problem = found ? `your shell finds ${found} first` : "your shell does not look there";
  session.warn(`${problem}. Put ${dirname(link.path)} at the front of PATH.`);
}

export async function run(session: Session, flags: InstallFlags, target: string): Promise<void> {
  const { environment, terminal } = session;
  const { client, scope } = readInstallRequest(target, flags);
  if (target === "cli") return await putOnPath(session, flags);
  if (target === "mcp" && flags.print && !flags.write) return terminal.print(preview(desktopEntries()));

  const setup = { environment, config: await session.config() };
  if (client && scope.server && !flags.print) checkFound(client, setup);
  const clients = client ? [client] : flags.write ? [CLAUDE_CODE] : foundClients(setup);
  const steps = clients.flatMap((client) => stepsFor(client, scope, setup));
  if (flags.print) return terminal.print(preview(steps.map(({ part }) => part)));

  await makeChanges(session, flags, (options) => install(steps, options));
  for (const { target, projectSkills } of clients) {
    if (flags.project && !projectSkills) {
      session.warn(`${target} reads no skills from a project, so it got none.`);
    }
  }
  if (flags.dryRun) return;
  if (scope.skill === "user" && clients.includes(PI)) await offerService(session, client === PI);
  terminal.print(
    `Next: ${setup.config.exists ? "" : "hail init, then "}hail doctor. Restart any agent that is open.`,
  );
}
