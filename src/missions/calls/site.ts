import { HailError } from "../../base/errors.ts";
import { statOrNothing } from "../../base/files.ts";
import { isInside } from "../../base/platform.ts";
import type { Call } from "../../calls/plan.ts";
import { absolutePath } from "../../config/environment.ts";
import type { Services } from "../../core/services.ts";
import type { Agreement } from "../../store/missions/contracts.ts";
import { deviceHere, rootOf } from "../contracts/projects.ts";
import { resolvePath } from "../project_path.ts";

/** Where a call works. The paths are on the agent's machine. */
export interface Site {
  /** What `allowed_paths` start from. Absent where hail cannot know it. */
  readonly root?: string;
  readonly cwd?: string;
  readonly device?: string;
}

export function siteOf(
  { agent, request }: Pick<Call, "agent" | "request">,
  agreement: Agreement,
  { environment, journal }: Services,
): Site {
  const device = deviceHere(journal(), agreement);
  const root = rootOf(journal(), agreement, device, environment);
  if (agent.target.fixed) return agent.target.runsScripts ? { device, root } : { device };
  const asked = request.clearance?.terms.cwd ?? request.cwd;
  if (agent.host) {
    const cwd = asked ?? agent.cwd ?? rootOf(journal(), agreement, agent.host, environment) ?? root;
    return { device, cwd, root: root && cwd && isInside(root, cwd) ? root : cwd ?? "~/" };
  }

  const cwd = resolvePath("/", absolutePath(asked ?? agent.cwd ?? root ?? environment.cwd, environment));
  if (root === undefined) return { cwd, root: cwd };
  if (!statOrNothing(root)?.isDirectory) {
    throw new HailError(
      "usage",
      `the mission's project ${root} is gone. Restore it, or run: hail mission close --abandon "why"`,
    );
  }
  if (cwd !== undefined && isInside(root, cwd)) return { device, root, cwd };
  if (asked === undefined) return { device, root, cwd: root };
  throw new HailError(
    "usage",
    `${asked} is outside the mission's project ${root}. Correct or leave out --cwd.`,
  );
}
