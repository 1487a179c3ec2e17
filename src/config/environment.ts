import type { Clock } from "../base/clock.ts";
import { realPathOf, statOrNothing } from "../base/files.ts";
import { isInside, ownSpelling, pathFrom, PLATFORM, type Platform, variableName } from "../base/platform.ts";

/** Where programs are looked for when PATH is not set. */
export const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

export type Variables = Readonly<Record<string, string | undefined>>;

/** A process's variables, folder and clock. Faces capture it once and pass it down. */
export interface Environment {
  readonly variables: Variables;
  readonly cwd: string;
  readonly clock: Clock;
  /** Whose rules apply, if not those of this system. */
  readonly platform?: Platform;
}

/** What finding a path takes. */
type PathContext = Omit<Environment, "clock">;

/** A process's variables and folder, as hail spells them. */
export function environmentOf(
  variables: Variables,
  cwd: string,
  clock: Clock,
  platform = PLATFORM,
): Environment {
  if (platform === "posix") return { variables, cwd, clock };
  // cmd.exe keeps each drive's folder under a name such as =C:, which no child can be given.
  const named = Object.entries(variables).filter(([name]) => /^[^=]/.test(name));
  const own = Object.fromEntries(named.map(([name, value]) => [variableName(name, platform), value]));
  return { variables: own, cwd: ownSpelling(cwd, platform), clock, platform };
}

export function isWindows({ platform = PLATFORM }: PathContext): boolean {
  return platform === "windows";
}

export function userHome({ variables, platform }: PathContext): string {
  const home = variables.HOME || variables.USERPROFILE;
  // Loaded only here: a service may run without HOME, and the module is slow to start.
  return ownSpelling(home || process.getBuiltinModule("node:os").homedir(), platform);
}

export function absolutePath(path: string, environment: PathContext): string {
  const { cwd, platform } = environment;
  const own = ownSpelling(path, platform);
  const isInHome = own === "~" || own.startsWith("~/");
  return pathFrom(cwd, isInHome ? userHome(environment) + own.slice(1) : own, platform);
}

const USUAL_CONFIG = "~/.config/hail/agents.toml";

export function configPath(environment: Environment): string {
  return absolutePath(environment.variables.HAIL_CONFIG || USUAL_CONFIG, environment);
}

/** Whether the user has chosen another file. hail sets HAIL_CONFIG for its own daemon in any case. */
export function namesOtherConfig(environment: Environment): boolean {
  return configPath(environment) !== absolutePath(USUAL_CONFIG, environment);
}

/** The folder that holds the journal and the rest of hail's state. */
export function hailHome(environment: Environment): string {
  return absolutePath(environment.variables.HAIL_HOME || "~/.hail", environment);
}

/** PATH with `folders` in front. */
export function searchPath(folders: readonly string[], environment: Environment): string {
  const { variables: { PATH }, platform = PLATFORM } = environment;
  const absolute = folders.map((folder) => absolutePath(folder, environment));
  if (platform === "posix") return [...absolute, PATH ?? DEFAULT_PATH].join(":");
  return [...absolute.map((folder) => folder.replaceAll("/", "\\")), PATH ?? ""].join(";");
}

/**
 * A PATH that is to be used after a reboot: each link is followed by the folder that it leads to. A version manager
 * such as fnm gives each shell a link that a reboot deletes.
 */
export function lastingPath(path: string): string {
  if (PLATFORM === "windows") return path;
  const folders = path.split(":")
    .flatMap((folder) =>
      folder.startsWith("/") && statOrNothing(folder) ? [folder, realPathOf(folder)] : folder
    );
  return [...new Set(folders)].join(":");
}

/** Of PATHEXT, what Windows can start. A script such as .js would go to whatever opens that kind of file. */
const RUNNABLE = [".com", ".exe", ".bat", ".cmd"];

/** The paths at which `program` may be, in order. Unlike Windows itself, hail does not add the working folder. */
export function programCandidates(program: string, environment: PathContext): string[] {
  const { variables: { PATH, PATHEXT }, platform = PLATFORM } = environment;
  const onWindows = isWindows(environment);
  const folders = onWindows
    ? (PATH ?? "").replaceAll('"', "").split(";").filter(Boolean)
    : (PATH ?? DEFAULT_PATH).split(":").map((at) => at || ".");
  const endings = !onWindows || RUNNABLE.some((ending) => program.toLowerCase().endsWith(ending))
    ? [""]
    : (PATHEXT?.toLowerCase().split(";") ?? RUNNABLE).filter((ending) => RUNNABLE.includes(ending));
  const isPath = ownSpelling(program, platform).includes("/");
  return (isPath ? [program] : folders.map((at) => `${at}/${program}`))
    .flatMap((path) => endings.map((ending) => absolutePath(path + ending, environment)));
}

/** The executable file that a shell would run for `program`. */
export function findProgram(program: string, environment: PathContext): string | undefined {
  return programCandidates(program, environment).find((path) => {
    const file = statOrNothing(path);
    return file?.isFile && (isWindows(environment) || ((file.mode ?? 0o111) & 0o111) !== 0);
  });
}

/** Windows has no modes. There, a file has its folder's rights, and only the user's profile is known to be closed. */
export function isOpenToOthers(realPath: string, mode: number | null, environment: Environment): boolean {
  const { variables: { USERPROFILE }, platform = PLATFORM } = environment;
  if (platform === "posix") return ((mode ?? 0) & 0o077) !== 0;
  return !USERPROFILE || !isInside(ownSpelling(USERPROFILE, platform), realPath, platform);
}
