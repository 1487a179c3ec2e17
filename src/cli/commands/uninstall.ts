import { uninstallLink } from "../../setup/install/cli_link.ts";
import { CLIENTS } from "../../setup/install/clients.ts";
import { stepsFor } from "../../setup/install/plan.ts";
import { Receipts } from "../../setup/install/receipts.ts";
import { uninstall } from "../../setup/install/uninstall.ts";
import type { InstallFlags } from "../catalog/flags.ts";
import { DEFAULT_LINK_FOLDER, makeChanges, readInstallRequest } from "../install_request.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, flags: InstallFlags, target: string): Promise<void> {
  const { client, scope } = readInstallRequest(target, flags);
  const changes = await makeChanges(session, flags, (options) => {
    if (target === "cli") return uninstallLink(flags.dir ?? DEFAULT_LINK_FOLDER, options);
    // Not only those found, because a program may have gone and left its files.
    const clients = client ? [client] : CLIENTS;
    // The hook would go on running hail, so it goes whether or not --approvals is repeated.
    const whole = { ...scope, approvals: scope.skill === "user" };
    return uninstall(clients.flatMap((client) => stepsFor(client, whole, options)), options);
  });
  if (changes.length > 0) return;
  session.terminal.print(`Nothing of hail's is installed there${target === "all" ? "" : ` for ${target}`}.`);
  const { files, links } = new Receipts(session.environment);
  const elsewhere = [...target === "cli" ? links.keys() : files.keys()];
  if (elsewhere.length === 0) return;
  session.terminal.print(
    ["hail has installed these. To remove one, give the target and flags of its install:", ...elsewhere].join(
      "\n  ",
    ),
  );
}
