import { statOrNothing } from "../base/files.ts";
import { BRIEF_WAIT_MS, type Journal } from "../store/journal.ts";
import { readMetaJson, writeMeta } from "../store/meta.ts";
import { isConnected, listSessions } from "../store/session_list.ts";

/** A version manager's shim stays the same when the program behind it changes. */
const KEPT_SECONDS = 24 * 3600;

interface KnownVersion {
  /** Changes with the executable. */
  readonly file: string;
  readonly at: number;
  /** Absent where the program gave none, or has shown that its version will do. */
  readonly version?: string;
}

/** A program's version, without the half second that its start may take. `ask` runs once for each executable and day. */
export async function knownVersion(
  journal: Journal,
  { program, path }: { readonly program: string; readonly path: string },
  ask: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const { ino, size, mtime } = statOrNothing(path) ?? {};
  const [key, file, at] = [
    `version:${program}`,
    `${path} ${ino} ${size} ${mtime?.getTime()}`,
    journal.clock.now(),
  ];
  const kept = readMetaJson<KnownVersion>(journal, key);
  const known = kept?.file === file && Math.abs(at - kept.at) < KEPT_SECONDS ? kept : undefined;
  const hasSession = listSessions(journal).some((each) => each.program === program && isConnected(each));
  if (known && !(hasSession && known.version)) return known.version;
  const version = hasSession ? undefined : await ask();
  try {
    journal.waitingAtMost(BRIEF_WAIT_MS, () => writeMeta(journal, key, { file, at, version }));
  } catch {
    // A journal that is locked or full costs only another start of the program.
  }
  return version;
}
