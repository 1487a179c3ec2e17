// A hail that called this machine over SSH cannot see its journal. So a process that waits for the person keeps
// rewriting a file, which supervise.sh watches. Only a file that changes counts, so a killed waiter stops no clock.

import { entriesOlderThan, removeIfPresent, statOrNothing, withOpenFile } from "../base/files.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { type Environment, userHome } from "../config/environment.ts";
import { RUN_TAGS } from "./spawn_context.ts";

/** Under the home and not HAIL_HOME, of which the caller's script knows nothing. */
export const WAIT_MARKS_FOLDER = ".local/state/hail/waiting";
/** Ends the tag of a run that another machine supervises. */
export const REMOTE_TAG_SUFFIX = "-ssh";
const BEAT_MS = 400;
const KEPT_SECONDS = 3600;

/** Shows a remote caller that `sender` waits for the person, until the returned function is called. Never throws. */
export function markWaiting(
  environment: Environment,
  { sender, thread }: { sender: string; thread: string },
): () => void {
  const tags = environment.variables[RUN_TAGS] ?? "";
  const folder = `${userHome(environment)}/${WAIT_MARKS_FOLDER}`;
  const path = `${folder}/${randomHex(16)}`;
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch {
      // The question stands without its mark, and the caller's deadline holds.
    }
  };
  attempt(() => {
    // A gateway has no tag. There, the caller's script has made the folder.
    if (tags.includes(REMOTE_TAG_SUFFIX)) Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const { name } of entriesOlderThan(folder, KEPT_SECONDS)) removeIfPresent(`${folder}/${name}`);
  });
  let beats = 0;
  const beat = (): void =>
    attempt(() => {
      if (!statOrNothing(folder)) return;
      const line = new TextEncoder().encode(`${++beats} ${sender} ${thread} ${tags}\n`);
      // The line never gets shorter, and a file that is emptied first could be read empty.
      withOpenFile(path, { write: true, create: true, mode: 0o600 }, (file) => file.writeSync(line));
    });
  beat();
  const timer = setInterval(beat, BEAT_MS);
  Deno.unrefTimer(timer);
  return () => {
    clearInterval(timer);
    attempt(() => removeIfPresent(path));
  };
}
