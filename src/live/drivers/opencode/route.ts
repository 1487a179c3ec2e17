import { statOrNothing } from "../../../base/files.ts";
import { absolutePath } from "../../../config/environment.ts";
import type { RouteCheck } from "../../route_check.ts";

/** The plugin has been run in no earlier series, and the API for plugins still changes. */
const OLDEST = "1.19.0";

export const checkOpenCodeRoute: RouteCheck = async ({ environment, isInstalled, versionBefore }) => {
  const { XDG_CONFIG_HOME, OPENCODE_PURE = "" } = environment.variables;
  const plugin = absolutePath(`${XDG_CONFIG_HOME || "~/.config"}/opencode/hail/index.ts`, environment);
  if (!isInstalled || !statOrNothing(plugin)) {
    return "hail's plugin is not installed. Run: hail install opencode";
  }
  if (/^(?:1|true)$/i.test(OPENCODE_PURE)) return "OPENCODE_PURE keeps hail's plugin from loading. Unset it.";
  const version = await versionBefore(OLDEST);
  return version && `hail's plugin needs ${OLDEST} or later, and this is ${version}. Run: opencode upgrade`;
};
