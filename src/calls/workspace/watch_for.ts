import { statOrNothing } from "../../base/files.ts";
import { isReadOnly } from "../../config/modes.ts";
import { projectOf } from "../follow_up.ts";
import type { Plan } from "../plan.ts";
import type { ChangeWatch } from "./change_watch.ts";

/** A watch for a call that may write in a git project. Whether a far folder is in one shows only there. */
export async function changeWatchFor(
  { agent: { target }, mode, folder }: Plan,
): Promise<ChangeWatch | undefined> {
  if (isReadOnly(mode) || target.fixed) return undefined;
  if (target.startsHere && !statOrNothing(`${projectOf(folder!)}/.git`)) return undefined;
  return new (await import("./change_watch.ts")).ChangeWatch();
}
