import { configPath } from "../../config/environment.ts";
import { statOrNothing } from "../../config/files.ts";
import { Presets } from "../../config/presets.ts";
import { createConfig, findInstalled } from "../../setup/init.ts";
import type { Session } from "../session.ts";

export async function run({ environment, terminal }: Session, { yes }: { yes?: boolean }): Promise<void> {
  const path = configPath(environment);
  if (statOrNothing(path)) return terminal.print(`${path} is already there. Add agents to it with: hail add`);

  const found = await findInstalled(new Presets(path), environment);
  const shouldAsk = !yes && terminal.isInteractive && found.length > 0;
  const foundNames = found.map(({ name }) => name);
  const chosen = shouldAsk
    ? await (await import("../prompts.ts")).chooseAgents(found)
    : yes
    ? foundNames
    : [];
  await createConfig(path, chosen);

  terminal.print(`Wrote ${path}${chosen.length > 0 ? ` with ${chosen.join(", ")}` : ""}.`);
  const left = foundNames.filter((name) => !chosen.includes(name));
  if (left.length > 0) terminal.print("Found on this machine, and ready to add:");
  for (const name of left) terminal.print(`  hail add ${name} --preset ${name}`);
  if (chosen.length > 0) terminal.print(`Next: hail doctor, then hail ${chosen[0]} "Say hello"`);
  if (found.length === 0) {
    terminal.print(
      "No agent program is on PATH. To add one on a server: hail add vps --preset hermes --host my-vps",
    );
  }
}
