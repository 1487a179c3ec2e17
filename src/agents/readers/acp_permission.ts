import { lstatSync } from "node:fs";
import { dirname, isAbsolute, posix } from "node:path";
import { realPathOf } from "../../base/files.ts";
import { isInside, ownSpelling } from "../../base/platform.ts";
import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import type { Permissions } from "../permissions.ts";
import { toolLabel } from "./event_format.ts";

/** The working folder. Its links can be followed only on this machine. */
interface WorkingFolder {
  readonly path: string;
  readonly isLocal: boolean;
}

function nearestExisting(path: string): string {
  // On Windows, even the root may be missing.
  while (!lstatSync(path, { throwIfNoEntry: false }) && path !== dirname(path)) path = dirname(path);
  return path;
}

function liesIn(folder: WorkingFolder, path: string | undefined): boolean {
  // After a link, `..` does not lead where it seems to.
  if (path === undefined || !isAbsolute(path) || ownSpelling(path).split("/").includes("..")) return false;
  if (!folder.isLocal) {
    return posix.isAbsolute(folder.path) &&
      isInside(posix.normalize(folder.path), posix.normalize(path), "posix");
  }
  try {
    return isInside(realPathOf(folder.path), realPathOf(nearestExisting(path)));
  } catch {
    // A link to nowhere, for one, whose target a write would create.
    return false;
  }
}

/** The paths that a tool call names, as locations and in its diffs. */
export function changedPaths(call: JsonObject): (string | undefined)[] {
  const diffs = listAt(call, "content").filter((part) => valueAt(part, "type") === "diff");
  return [...listAt(call, "locations"), ...diffs].map((place) => stringAt(place, "path"));
}

function isEditIn(folder: WorkingFolder, call: JsonObject): boolean {
  return call.kind === "edit" && listAt(call, "locations").length > 0 &&
    changedPaths(call).every((path) => liesIn(folder, path));
}

export function titleOf(call: JsonObject): string {
  return stringAt(call, "title") || "a tool call";
}

/** Whether a tool call may go ahead: as an edit in the working folder, or because the person says so. */
export async function isAllowed(
  call: JsonObject,
  folder: WorkingFolder,
  permissions: Permissions | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  if (permissions?.edits && isEditIn(folder, call)) return true;
  // Agents differ in where they put the substance. Gemini CLI gives a command only as the title.
  const { title, kind, rawInput: input, locations, content } = call;
  const details = JSON.stringify({ title, kind, input, locations, content }, null, 2);
  return await permissions?.ask?.({ tool: toolLabel(titleOf(call)), details }, signal) ?? false;
}
