import { isSameFile, parentFolder } from "../base/files.ts";
import { stringAt } from "../base/text/json.ts";
import { absolutePath, configPath, type Environment, hailHome, userHome } from "./environment.ts";
import { HERDR_HITL_FILES, herdrHitlFolder } from "./herdr_hitl.ts";
import { MESSENGER_NAMES } from "./messengers.ts";
import { ownerFolder } from "./missions.ts";
import { readSettingsFile } from "./settings_file.ts";
import { parseToml } from "./toml_file.ts";

function isInside(realPath: string, folder: string): boolean {
  const parent = parentFolder(realPath);
  return isSameFile(realPath, folder) || (parent !== realPath && isInside(parent, folder));
}

function namedTokenFiles(config: string, environment: Environment): string[] {
  try {
    const root = parseToml(readSettingsFile(config) ?? { path: config, text: "" });
    // The daemon looks for a relative one in the user's home.
    return MESSENGER_NAMES.flatMap((name) => stringAt(root, name, "token_file") || []).flatMap((file) =>
      [environment.cwd, userHome(environment)].map((cwd) => absolutePath(file, { ...environment, cwd }))
    );
  } catch {
    // Whatever needs the config reports its fault.
    return [];
  }
}

/**
 * What the file is, continuing "it is", if hail must never pass it on at an agent's request.
 * `realPath` is absolute, with links resolved.
 */
export function whyPrivate(realPath: string, environment: Environment): string | undefined {
  const config = configPath(environment);
  if (isSameFile(realPath, config)) return "hail's agents file";
  if (isInside(realPath, hailHome(environment))) return "in hail's home";
  if (isInside(realPath, ownerFolder(environment))) return "in the folder of the owner's codes";
  const holders = [
    ...namedTokenFiles(config, environment),
    ...HERDR_HITL_FILES.map((name) => `${herdrHitlFolder(environment)}/${name}`),
  ];
  // Setup leaves an earlier bot's token beside the config.
  const isLeftOver = realPath.endsWith(".token") && isSameFile(parentFolder(realPath), parentFolder(config));
  return isLeftOver || holders.some((path) => isSameFile(realPath, path))
    ? "a file that holds a bot's token"
    : undefined;
}
