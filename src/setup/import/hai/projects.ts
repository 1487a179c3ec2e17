import * as z from "zod";
import { type Mount, mountsOf, saveMount } from "../../../store/missions/contracts.ts";
import { recordImport, wasImported } from "../../../store/missions/imports.ts";
import type { ImportRun } from "./old_home.ts";

const MOUNT = z.looseObject({ path: z.string(), bound_at: z.string() });
const PROJECTS = z.looseObject({
  projects: z.record(z.string(), z.looseObject({ mounts: z.record(z.string(), MOUNT) })),
});

/** A mount that was bound in hail stays. */
export function importProjects(run: ImportRun): void {
  const { home, journal } = run;
  const [file] = home.take(/^core\/projects\.json$/, PROJECTS);
  if (!file) return;
  const marks = `${file.name}#mount`;
  const kept: string[] = [];
  for (const [project, { mounts }] of Object.entries(file.content.projects)) {
    for (const [device, mount] of Object.entries(mounts)) {
      const markOf = ({ path, bound_at }: Mount): string[] => [project, device, path, bound_at];
      const own = mountsOf(journal, project).get(device);
      if (wasImported(journal, marks, markOf(mount))) continue;
      if (!own || wasImported(journal, marks, markOf(own))) {
        saveMount(journal, project, device, mount);
        recordImport(journal, marks, markOf(mount));
        run.count("project mount");
      } else if (own.path !== mount.path) kept.push(`${project} on ${device}`);
    }
  }
  recordImport(journal, file.name, file.content);
  if (kept.length > 0) home.leaveOut(file.name, `hail keeps its own folder for ${kept.join(" and ")}`);
}
