import { pause } from "../base/async.ts";
import { HailError, isOutOfSpace } from "../base/errors.ts";

const RETRY_MS = 1000;

/**
 * Records something that has happened, and must neither be lost nor done again. It waits out a full disk or a busy
 * journal, and tells `onWait` each time. Throws on any other fault, or once `signal` has aborted.
 */
export async function untilRecorded(
  write: () => unknown,
  signal: AbortSignal,
  onWait?: (error: unknown) => void,
): Promise<void> {
  for (;; await pause(RETRY_MS, signal)) {
    try {
      return void write();
    } catch (error) {
      const isPassing = isOutOfSpace(error) || (error instanceof HailError && error.kind === "temporary");
      if (!isPassing || signal.aborted) throw error;
      onWait?.(error);
    }
  }
}
