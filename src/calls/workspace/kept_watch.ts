// A local task's first look at its files stays on the disk, so that its changes are found even if its worker dies.

import { parentFolder, removeIfPresent, replaceFile } from "../../base/files.ts";
import type { Environment } from "../../config/environment.ts";
import { Runner } from "../../runner/runner.ts";
import { runSurveyStep } from "../../runner/survey.ts";
import { readAsk } from "../../store/asks.ts";
import { keptSurvey, lacksChanges, recordChanges } from "../../store/changes.ts";
import type { Journal } from "../../store/journal.ts";
import { ChangeWatch } from "./change_watch.ts";

export class KeptWatch extends ChangeWatch {
  readonly keptIn: string;
  readonly #saidFile: string;

  constructor(journal: Journal, ask: number, wantsPatch: boolean) {
    super(wantsPatch);
    ({ folder: this.keptIn, saidFile: this.#saidFile } = keptSurvey(journal, ask));
    // A journal that was replaced may have had a call with this number.
    this.discard();
    this.onStep();
  }

  onStep(): void {
    try {
      Deno.mkdirSync(parentFolder(this.#saidFile), { recursive: true, mode: 0o700 });
      replaceFile(this.#saidFile, new TextEncoder().encode(this.said));
    } catch {
      // A full disk must not stop the call, whose own process still has the lines.
    }
  }

  /** To be called once the call's end is recorded. */
  discard(): void {
    removeIfPresent(this.keptIn, { recursive: true });
    removeIfPresent(this.#saidFile);
  }
}

/** Takes the second look for a call whose holder could not, and records its changes. Of several processes, one does. */
export async function finishWatch(journal: Journal, ask: number, environment: Environment): Promise<void> {
  const { folder, saidFile } = keptSurvey(journal, ask);
  let lock: Deno.FsFile | undefined;
  try {
    lock = Deno.openSync(saidFile, { read: true, write: true });
    await lock.lock(true);
    if (lacksChanges(journal, ask)) {
      const watch = new ChangeWatch(!readAsk(journal, ask)?.worktree);
      Deno.readTextFileSync(saidFile).split("\n").slice(0, -1).forEach((line) => watch.onLine(line));
      if (watch.isUnfinished) {
        const runner = new Runner(environment);
        const place = { step: "after", folder, cwd: "/", path: [], isLate: true } as const;
        await runSurveyStep(
          watch,
          place,
          new AbortController().signal,
          (job, options) => runner.run(job, options),
        )
          .finally(() => runner.close());
      }
      if (watch.changes) recordChanges(journal, ask, watch.changes, watch.patch);
    }
    removeIfPresent(folder, { recursive: true });
    removeIfPresent(saidFile);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  } finally {
    lock?.close();
  }
}
