import { statOrNothing } from "../../base/files.ts";
import { shortHash } from "../../base/text/short_ids.ts";
import { type Environment, hailHome, userHome } from "../../config/environment.ts";

/** The same for every process that uses this journal. */
export function homeId(environment: Environment): string {
  const home = userHome(environment);
  const { ino, birthtime } = statOrNothing(home) ?? {};
  return shortHash(JSON.stringify([Deno.hostname(), hailHome(environment), ino, birthtime]));
}
