import { isTrusted, type Profile } from "../config/profiles.ts";
import { loadProject } from "../config/project.ts";
import type { Services } from "../core/services.ts";

/** A profile as it is listed. The names are those of its settings. */
export interface ListedProfile {
  readonly name: string;
  readonly description: string;
  readonly from: "user" | "project";
  readonly trusted: boolean;
  readonly [setting: string]: unknown;
}

function listed(profile: Profile): ListedProfile {
  const { name, description, options: { preload_skills, toolsets, max_turns, ...others } } = profile;
  return {
    name,
    description,
    from: profile.isProjects ? "project" : "user",
    trusted: isTrusted(profile),
    skills: preload_skills?.split(","),
    toolsets: toolsets?.split(","),
    ...others,
    max_turns: max_turns && Number(max_turns),
    timeout: profile.timeoutSeconds,
    require_approval_for: profile.requireApprovalFor,
  };
}

/** The user's profiles, and then those of the project in the working folder. */
export async function listProfiles({ environment, config }: Services): Promise<ListedProfile[]> {
  const project = await loadProject(environment, config);
  return [...config.profiles.values(), ...project.profiles.values()].map(listed);
}

export function profileLine(
  { name, description, from, trusted, require_approval_for: _, ...settings }: ListedProfile,
): string {
  const given = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${value}`
  );
  const marks = [from === "project" && "(this project's)", trusted && "(trusted)"];
  return [`${name}:`, ...marks, ...given, description && `- ${description}`].filter(Boolean).join(" ")
    .replace(/\s+/g, " ");
}
