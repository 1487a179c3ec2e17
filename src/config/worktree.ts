import { type Field, InvalidSetting, listOf, readClosedTable, rootedPath, table, text } from "./fields.ts";

/** What a new worktree gets before its agent starts. */
export interface WorktreePreparation {
  /** Patterns of sh for ignored files, from the top of the project. */
  readonly copy?: readonly string[];
  readonly setup?: string;
}

export interface WorktreeSettings extends WorktreePreparation {
  /** By the top of the project, on the agent's machine. */
  readonly projects: ReadonlyMap<string, WorktreePreparation>;
}

const pathInProject: Field<string> = {
  expected: "a path inside the project",
  read: (value) => /^$|^[/~]|(?:^|\/)\.\.(?:\/|$)/.test(text.read(value) ?? "") ? undefined : String(value),
};
const FIELDS = {
  copy: listOf(pathInProject, 'a list of paths inside the project, such as [".env", "config/*.local"]'),
  setup: text,
};

export function readWorktreeSettings(value: unknown): WorktreeSettings {
  const { projects = {}, ...usual } = readClosedTable(value, { ...FIELDS, projects: table }, ["worktree"]);
  const own = Object.entries(projects).map(([path, settings]) => {
    const at = ["worktree", "projects", path];
    if (!rootedPath.read(path)) throw new InvalidSetting(at, `must be named by ${rootedPath.expected}.`);
    return [path, readClosedTable(settings, FIELDS, at)] as const;
  });
  return { ...usual, projects: new Map(own) };
}
