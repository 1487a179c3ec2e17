import { statOrNothing } from "../../base/files.ts";
import { missingConfig } from "../../calls/find_agent.ts";
import { configPath } from "../../config/environment.ts";
import { removeAgent } from "../../setup/edit_config.ts";
import type { Session } from "../session.ts";

export async function run({ environment, terminal }: Session, _flags: unknown, name: string): Promise<void> {
  const path = configPath(environment);
  if (!statOrNothing(path)) throw missingConfig({ path });
  await removeAgent(path, name);
  terminal.print(`Removed ${name} from ${path}.`);
}
