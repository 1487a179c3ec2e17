import { HailError } from "../../errors.ts";
import { importHermesAction } from "../../setup/bridge/import_hermes_action.ts";
import { importHerdrHitl } from "../../setup/human/import_herdr_hitl.ts";
import { excerpt } from "../../text/characters.ts";
import type { ImportFlags } from "../catalog/flags.ts";
import type { Session } from "../session.ts";

const TOOLS = new Map([
  ["herdr-hitl", {
    convert: importHerdrHitl,
    next: "stop herdr-hitl's daemon, since only one program can poll a bot. Then run: hail human doctor",
  }],
  ["hermes-action", {
    convert: importHermesAction,
    next:
      "the bridge's skill, MCP entries and audit log were not carried over. Run: hermes-action uninstall all; hail install all; hail doctor",
  }],
]);

export async function run(session: Session, flags: ImportFlags, name: string): Promise<void> {
  const tool = TOOLS.get(name);
  if (!tool) {
    const known = [...TOOLS.keys()].join(", ");
    throw new HailError("usage", `hail cannot import "${excerpt(name, 40)}". It can import: ${known}.`);
  }
  if (flags.mirror && name !== "herdr-hitl") {
    throw new HailError("usage", "--mirror is only for herdr-hitl. Leave it out.");
  }
  const { terminal, environment, warn } = session;
  for (const line of await tool.convert(flags, environment, warn)) terminal.print(line);
  if (!flags.dryRun) terminal.print(`Next: ${tool.next}`);
}
