import { configError, HailError } from "../../../base/errors.ts";
import { isSameFile } from "../../../base/files.ts";
import { isObject, type JsonObject, valueAt } from "../../../base/text/json.ts";
import { type Config, parseConfig } from "../../../config/config.ts";
import { absolutePath, configPath, type Environment } from "../../../config/environment.ts";
import type { KeyPath } from "../../../config/fields.ts";
import { parseProject, PROJECT_FILE } from "../../../config/project.ts";
import { readSettingsFile } from "../../../config/settings_file.ts";
import { parseToml, type TomlFile } from "../../../config/toml_file.ts";
import { tableIn, withTable } from "../../edit_config.ts";
import { editFile } from "../../edit_file.ts";
import { Additions, notImported, spelling, type Warn } from "../additions.ts";
import type { Converted } from "./bridge_file.ts";
import { convertProjectFile, convertUserFile, emptyBridgeFile, readBridgeFile } from "./bridge_file.ts";

/** The second is for when another agent has the first. */
const AGENT_NAMES = ["hermes", "hermes-action"];

function agentNameIn({ agents, path }: Config): string {
  const local = [...agents.values()].filter(({ preset, host }) => preset.name === "hermes" && !host);
  const isUsable = (name: string): boolean => !agents.has(name) || local.includes(agents.get(name)!);
  const name = local.length === 1 ? local[0]!.name : AGENT_NAMES.find(isUsable);
  if (name) return name;
  throw configError(`${AGENT_NAMES.join(" and ")} are other agents in ${path}. Rename one of them.`);
}

/** The file's text with the converted settings, of which the loose ones go into the table `home`. */
function merged({ path, text }: TomlFile, home: KeyPath, converted: Converted, additions: Additions): string {
  function add(at: KeyPath, imported: JsonObject): void {
    const table = additions.merge(at.join("."), imported, tableIn({ path, text }, at));
    text = withTable({ path, text }, at, table);
  }
  if (Object.keys(converted.settings).length > 0) add(home, converted.settings);
  for (const [name, profile] of converted.profiles) {
    const own = valueAt(parseToml({ path, text }), "profiles", name);
    // Other agents may use that profile, and one added key could make it trusted.
    const differing = Object.keys(profile).filter((key) =>
      isObject(own) && spelling(own[key] ?? "") !== spelling(profile[key])
    );
    if (differing.length === 0) add(["profiles", name], profile);
    else {
      additions.warn(
        `[profiles.${name}] in ${path} stays as it is. The bridge's differs in ${differing.join(", ")}.`,
      );
    }
  }
  if (Object.keys(converted.context).length > 0) add(["context"], converted.context);
  return text;
}

/** Adds the bridge's user file to the agents file, and its project file to `.hail.toml`. Returns what it did. */
export async function importHermesAction(
  { from, dryRun = false }: { from?: string; dryRun?: boolean },
  environment: Environment,
  warn: Warn,
): Promise<string[]> {
  const usual = `${environment.variables.XDG_CONFIG_HOME || "~/.config"}/hermes-action/config.yaml`;
  const userPath = absolutePath(from ?? usual, environment);
  const projectPath = absolutePath(".hermes-action.yaml", environment);
  const user = readBridgeFile(userPath, warn);
  const project = isSameFile(userPath, projectPath) ? undefined : readBridgeFile(projectPath, warn);
  if (!user && (from !== undefined || !project)) {
    const missing = from === undefined ? `${userPath} and no ${projectPath}` : userPath;
    throw new HailError("not_found", `there is no ${missing}. Name the bridge's file with --from.`);
  }

  /** Writes nothing unless `change` succeeds. */
  async function edit(
    source: string,
    path: string,
    change: (file: TomlFile, additions: Additions) => Promise<string>,
  ): Promise<string[]> {
    const additions = new Additions(path, dryRun, warn);
    const changed = (text = ""): Promise<string> => change({ path, text }, additions);
    const work = (): Promise<unknown> =>
      dryRun ? changed(readSettingsFile(path)?.text) : editFile(path, changed);
    await Promise.try(work).catch((error) => Promise.reject(notImported(source, error)));
    return additions.lines;
  }

  const own = convertUserFile(user ?? emptyBridgeFile(userPath), warn);
  let profiles!: Config["profiles"];
  const lines = await edit(
    user ? userPath : projectPath,
    configPath(environment),
    async (file, additions) => {
      const text = merged(file, ["agents", agentNameIn(await parseConfig(file))], own, additions);
      ({ profiles } = await parseConfig({ ...file, text }));
      return text;
    },
  );

  const local = project && convertProjectFile(project, [...profiles.keys()], warn);
  if (!local || local.profiles.size + Object.keys({ ...local.settings, ...local.context }).length === 0) {
    return lines;
  }
  const target = absolutePath(PROJECT_FILE, environment);
  const projectLines = await edit(projectPath, target, async (file, additions) => {
    const text = merged(file, [], local, additions);
    await parseProject({ ...file, text }, profiles);
    return text;
  });
  return [...lines, ...projectLines];
}
