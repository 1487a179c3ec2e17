import { messageOf } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { isInAgentSandbox } from "../../config/agent_markers.ts";
import { isReadOnly } from "../../config/modes.ts";
import type { Services } from "../../core/services.ts";
import { leftSurveys } from "../../store/changes.ts";
import type { Admission } from "../admit.ts";
import { projectOf } from "../follow_up.ts";
import type { ChangeWatch } from "./change_watch.ts";

type WatchServices = Pick<Services, "environment" | "journal" | "warn">;

/** Records the changes of the tasks whose workers have died. It mostly finds none, and never throws. */
export async function findLostChanges({ environment, journal: open, warn }: WatchServices): Promise<void> {
  // A sandbox may hide the project, which would then look deleted.
  if (isInAgentSandbox(environment.variables)) return;
  try {
    const journal = open();
    await Promise.all(
      leftSurveys(journal).map(async (ask) =>
        (await import("./kept_watch.ts")).finishWatch(journal, ask, environment)
      ),
    );
  } catch (error) {
    warn(`the changes of an interrupted task were not found: ${messageOf(error)}`);
  }
}

/** A watch for a call that may write in a git project. Whether a far folder is in one shows only there. */
export async function changeWatchFor(
  { askId, plan: { agent: { target }, mode, folder, settings } }: Admission,
  isTask: boolean,
  services: WatchServices,
): Promise<ChangeWatch & { discard?(): void } | undefined> {
  if (isReadOnly(mode) || target.fixed) return undefined;
  const wantsPatch = !settings.worktree;
  if (target.startsHere) {
    if (!statOrNothing(`${projectOf(folder!)}/.git`)) return undefined;
    // First, or this call's work would be counted for an interrupted one too.
    await findLostChanges(services);
    if (isTask) return new (await import("./kept_watch.ts")).KeptWatch(services.journal(), askId, wantsPatch);
  }
  return new (await import("./change_watch.ts")).ChangeWatch(wantsPatch);
}
