import { statOrNothing } from "../../../base/files.ts";
import { decodeLossily } from "../../../base/text/encoding.ts";
import { parseObject } from "../../../base/text/json.ts";
import { claudeFolder, modFolder } from "../../../config/claude_code.ts";
import type { RouteCheck } from "../../route_check.ts";

const FIRST_WITH_MODS = "2.1.287";
const MANAGED_FOLDER = Deno.build.os === "darwin"
  ? "/Library/Application Support/ClaudeCode"
  : "/etc/claude-code";

async function isSetIn(path: string, setting: string): Promise<boolean> {
  const text = await Deno.readFile(path).then(decodeLossily, () => "");
  return parseObject(text)?.[setting] === true;
}

export const checkClaudeRoute: RouteCheck = async ({ environment, versionBefore }) => {
  if (!statOrNothing(`${modFolder(environment)}/hooks/register.ts`)) {
    return "hail's mod is not installed. Run: hail install claude-code";
  }
  const [own, managed] = [
    `${claudeFolder(environment)}/settings.json`,
    `${MANAGED_FOLDER}/managed-settings.json`,
  ];
  if (await isSetIn(own, "disableAllHooks")) {
    return `disableAllHooks in ${own} keeps hail's mod from running. Take that out.`;
  }
  for (const setting of ["disableAllHooks", "allowManagedModsOnly"]) {
    if (!await isSetIn(managed, setting)) continue;
    return `${setting} in ${managed} keeps hail's mod from running. Ask your administrator.`;
  }
  const version = await versionBefore(FIRST_WITH_MODS);
  return version && `version ${version} has no mods, which came in ${FIRST_WITH_MODS}. Run: claude update`;
};
