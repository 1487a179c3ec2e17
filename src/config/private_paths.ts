import { isSameFile, parentFolder, realPathOf, statOrNothing } from "../base/files.ts";
import { isInside } from "../base/platform.ts";
import { stringAt } from "../base/text/json.ts";
import { uncheckedSettings } from "./agents_file.ts";
import { absolutePath, configPath, type Environment, hailHome, userHome } from "./environment.ts";
import { HERDR_HITL_FILES, herdrHitlFolder } from "./herdr_hitl.ts";
import { MESSENGER_NAMES } from "./messengers.ts";
import { ownerFolder } from "./missions.ts";

/** By the folder's identity. Comparing names would miss a bind mount, or a disk that ignores case. */
function hasAncestor(realPath: string, folder: string): boolean {
  const parent = parentFolder(realPath);
  return isSameFile(realPath, folder) || (parent !== realPath && hasAncestor(parent, folder));
}

/**
 * Whether an agent that may take files from `folder` may take this one.
 * The disk's root, where some clients start a server, allows nothing.
 */
export function isInAllowedFolder(folder: string, realPath: string): boolean {
  const real = statOrNothing(folder) && realPathOf(folder);
  return real !== undefined && !real.endsWith("/") && isInside(real, parentFolder(realPath));
}

function namedTokenFiles(environment: Environment): string[] {
  const root = uncheckedSettings(environment);
  // The daemon looks for a relative one in the user's home.
  return MESSENGER_NAMES.flatMap((name) => stringAt(root, name, "token_file") || []).flatMap((file) =>
    [environment.cwd, userHome(environment)].map((cwd) => absolutePath(file, { ...environment, cwd }))
  );
}

/**
 * What the file is, continuing "it is", if hail must never pass it on at an agent's request.
 * `realPath` is absolute, with links resolved.
 */
export function whyPrivate(realPath: string, environment: Environment): string | undefined {
  const config = configPath(environment);
  if (isSameFile(realPath, config)) return "hail's agents file";
  if (hasAncestor(realPath, hailHome(environment))) return "in hail's home";
  if (hasAncestor(realPath, ownerFolder(environment))) return "in the folder of the owner's codes";
  const holders = [
    ...namedTokenFiles(environment),
    ...HERDR_HITL_FILES.map((name) => `${herdrHitlFolder(environment)}/${name}`),
  ];
  // Setup leaves an earlier bot's token beside the config.
  const isLeftOver = realPath.endsWith(".token") && isSameFile(parentFolder(realPath), parentFolder(config));
  return isLeftOver || holders.some((path) => isSameFile(realPath, path))
    ? "a file that holds a bot's token"
    : undefined;
}
