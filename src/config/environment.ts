import { statOrNothing } from "./files.ts";

/** Where programs are looked for when PATH is not set. */
export const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

export type Variables = Readonly<Record<string, string | undefined>>;

/** The part of a process's surroundings that hail reads. Faces capture it once and pass it down. */
export interface Environment {
  readonly variables: Variables;
  readonly cwd: string;
}

export function userHome({ variables }: Environment): string {
  const home = variables.HOME || variables.USERPROFILE;
  // Loaded only here: a service may run without HOME, and the module is slow to start.
  return home || process.getBuiltinModule("node:os").homedir();
}

function expandHome(path: string, environment: Environment): string {
  return path === "~" || path.startsWith("~/") ? userHome(environment) + path.slice(1) : path;
}

export function absolutePath(path: string, environment: Environment): string {
  const expanded = expandHome(path, environment);
  return expanded.startsWith("/") ? expanded : `${environment.cwd}/${expanded}`;
}

export function configPath(environment: Environment): string {
  return absolutePath(environment.variables.HAIL_CONFIG || "~/.config/hail/agents.toml", environment);
}

/** The folder that holds the journal and the rest of hail's state. */
export function hailHome(environment: Environment): string {
  return absolutePath(environment.variables.HAIL_HOME || "~/.hail", environment);
}

/** The executable file that a shell would run for `program`. */
export function findProgram(program: string, environment: Environment): string | undefined {
  const folders = (environment.variables.PATH ?? DEFAULT_PATH).split(":");
  const candidates = program.includes("/") ? [program] : folders.map((at) => `${at || "."}/${program}`);
  return candidates.map((path) => absolutePath(path, environment)).find((path) => {
    const file = statOrNothing(path);
    return file?.isFile && ((file.mode ?? 0o111) & 0o111) !== 0;
  });
}
