// One daemon for each home: the one that holds the lock on this file. The file also says where its socket is.

import { isLocked } from "../base/files.ts";

export function lockPath(home: string): string {
  return `${home}/daemon.lock`;
}

export function isDaemonRunning(home: string): boolean {
  return isLocked(lockPath(home));
}
