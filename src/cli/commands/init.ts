import { statOrNothing } from "../../base/files.ts";
import { findInstalled } from "../../calls/askable_agents.ts";
import { configPath } from "../../config/environment.ts";
import { Presets } from "../../config/presets.ts";
import { createConfig } from "../../setup/init.ts";
import type { Session } from "../session.ts";
import type { Terminal } from "../terminal.ts";

function offer(presetNames: readonly string[], terminal: Terminal): void {
  if (presetNames.length > 0) terminal.print("Found on this machine, and ready to add:");
  for (const name of presetNames) terminal.print(`  hail add ${name}`);
}

async function unusedPresets(session: Session): Promise<string[]> {
  const { agents, presets } = await session.config();
  const used = new Set(agents.values().map(({ preset }) => preset.name));
  const found = await findInstalled(presets, session.environment);
  return found.map(({ name }) => name).filter((name) => !used.has(name));
}

export async function run(session: Session, { yes }: { yes?: boolean }): Promise<void> {
  const { environment, terminal } = session;
  const path = configPath(environment);
  if (statOrNothing(path)) {
    terminal.print(`${path} is already there. Add agents to it with: hail add`);
    // A broken file or preset is for the commands that need it to report.
    return offer(await unusedPresets(session).catch(() => []), terminal);
  }

  const found = await findInstalled(new Presets(path), environment);
  const foundNames = found.map(({ name }) => name);
  const shouldAsk = !yes && terminal.isInteractive && found.length > 0;
  const chosen = shouldAsk
    ? await (await import("../prompts.ts")).chooseAgents(found)
    : yes
    ? foundNames
    : [];
  await createConfig(path, chosen);

  terminal.print(`Wrote ${path}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}.`);
  offer(foundNames.filter((name) => !chosen.includes(name)), terminal);
  if (chosen.length > 0) terminal.print(`Next: hail doctor, then hail ${chosen[0]} "Say hello"`);
  if (found.length === 0) {
    terminal.print(
      "No agent program is on PATH. To add one on a server: hail add vps --preset hermes --host my-vps",
    );
  }
}
