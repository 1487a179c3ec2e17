// What the holder of a pinned key can read through the adviser.

import { HailError } from "../../base/errors.ts";
import { type Agent, sandboxFor } from "../../config/agent.ts";

/** Hermes' `vision` opens local images, and `session_search` the person's earlier sessions. */
const TOOLSETS_WITHOUT_FILES = ["web", "search", "x_search", "clarify", "hail"];

function readsFiles({ preset, settings }: Agent): boolean {
  const toolsets = preset.parser === "hermes" ? settings.get("advice_toolsets")?.split(",") : undefined;
  return toolsets?.some((name) => !TOOLSETS_WITHOUT_FILES.includes(name)) ?? preset.advice.readsFiles;
}

/** `why` is whole sentences. */
export function unconfinedRefusal({ name, sandbox }: Agent, why: string): HailError {
  const accept = `To accept that, pin it with: hail pin ${name} --apply --unsandboxed`;
  return new HailError(
    "refused",
    `${why} Without the sandbox, the key's holder can learn whatever ${name} can read, such as the account's ` +
      `SSH keys. ${sandbox ? `${accept}, and remove sandbox = true` : accept}`,
  );
}

/** The agent in the sandbox, if it can read files at all. Throws a `refused` error if no sandbox could hold it. */
export function confined(agent: Agent): Agent {
  const { name, preset, sandbox } = agent;
  if (sandbox || !readsFiles(agent)) return agent;
  if (!preset.gateway) return { ...agent, sandbox: sandboxFor(preset) };
  const narrower = preset.parser === "hermes"
    ? ` With advice_toolsets = "web" under [agents.${name}], it reads nothing there and needs none.`
    : "";
  throw unconfinedRefusal(agent, `no sandbox can hold ${name}, whose work may run in a gateway.${narrower}`);
}
