// Running work also holds a lock outside hail's home, which stays when the home is deleted or put back from a copy.

import {
  entriesOlderThan,
  isLocked,
  isPrivateFolder,
  realPathOf,
  removeIfPresent,
  shortSocketFolder,
  statOrNothing,
} from "../base/files.ts";
import { PLATFORM } from "../base/platform.ts";

const SUFFIX = ".work";

export interface Work {
  /** The process's name in the journal. */
  readonly holder: string;
  /** The id of a task, or the name of a call. */
  readonly id: string;
}

/** Undefined where marks cannot be kept. Windows needs none, since it lets nobody delete an open journal. */
function folder(): string | undefined {
  return PLATFORM === "posix" && isPrivateFolder(shortSocketFolder()) ? shortSocketFolder() : undefined;
}

function numberOf(home: string): string {
  return String(
    [...statOrNothing(home) ? realPathOf(home) : home].reduce(
      (sum, letter) => (sum * 131 + letter.codePointAt(0)!) % (2 ** 45 - 55),
      0,
    ),
  );
}

/** Marks the work until the result is called, or the process ends. */
export function markWork(home: string, { holder, id }: Work): () => void {
  try {
    const place = folder();
    if (!place) return () => {};
    const path = `${place}/${numberOf(home)}.${holder}.${id}${SUFFIX}`;
    const lock = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
    lock.lockSync(true);
    return () => {
      removeIfPresent(path);
      lock.close();
    };
  } catch {
    // A full /tmp is no reason to refuse the work.
    return () => {};
  }
}

/** The work of this home that is running now. Also clears away the marks of processes that were killed. */
export function markedWork(home: string): Work[] {
  const place = folder();
  if (!place) return [];
  for (const { name } of entriesOlderThan(place, 60)) {
    if (name.endsWith(SUFFIX) && !isLocked(`${place}/${name}`)) removeIfPresent(`${place}/${name}`);
  }
  const prefix = `${numberOf(home)}.`;
  return [...Deno.readDirSync(place)].flatMap(({ name }) => {
    const [, holder = "", id = ""] = name.split(".");
    return name.startsWith(prefix) && isLocked(`${place}/${name}`) ? [{ holder, id }] : [];
  });
}
