import { rethrowIfDropped } from "../base/errors.ts";

/** Sends no signal. Another user's process exists too. */
export function processExists(pid: number): boolean {
  try {
    Deno.kill(pid, 0);
    return true;
  } catch (error) {
    rethrowIfDropped(error);
    return !(error instanceof Deno.errors.NotFound);
  }
}
