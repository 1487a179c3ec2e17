import { HailError } from "../../errors.ts";
import { importHerdrHitl } from "../../setup/human/import_herdr_hitl.ts";
import { excerpt } from "../../text/characters.ts";
import type { ImportFlags } from "../catalog/flags.ts";
import type { Session } from "../session.ts";

export async function run(session: Session, flags: ImportFlags, tool: string): Promise<void> {
  if (tool !== "herdr-hitl") {
    throw new HailError("usage", `hail cannot import "${excerpt(tool, 40)}". It can import: herdr-hitl.`);
  }
  const { terminal, environment, warn } = session;
  for (const line of await importHerdrHitl(flags, environment, warn)) terminal.print(line);
  if (!flags.dryRun) {
    terminal.print(
      "Next: stop herdr-hitl's daemon, since only one program can poll a bot. Then run: hail human doctor",
    );
  }
}
