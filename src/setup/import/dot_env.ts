import { parseEnv } from "node:util";
import { HailError } from "../../base/errors.ts";
import { withUnixLineEnds } from "../../base/text/plain_text.ts";
import type { SettingsFile } from "../../config/settings_file.ts";

const SETTING_NAME = /(?<!\w)(?:HITL|TELEGRAM|DISCORD)_\w+/;

/** The variables in herdr-hitl's `.env`. Throws a `config` error for a setting that `parseEnv` would pass over. */
export function parseDotEnv({ path, text }: SettingsFile): Record<string, string | undefined> {
  const content = withUnixLineEnds(text).replaceAll("\u00a0", " ");
  const variables = parseEnv(content) as Record<string, string | undefined>;
  for (const [i, line] of content.split("\n").entries()) {
    const [name] = SETTING_NAME.exec(line.split(/[#=]/, 1)[0]!) ?? [];
    if (name === undefined || variables[name] !== undefined) continue;
    throw new HailError("config", `${path}:${i + 1}: cannot read ${name}. Write the line as ${name}=value.`);
  }
  return variables;
}
