import ANSWERING from "../../../integrations/claude-code/hooks/answering.ts" with { type: "text" };
import CLAUDE from "../../../integrations/claude-code/hooks/claude.ts" with { type: "text" };
import COMMAND from "../../../integrations/claude-code/hooks/command.ts" with { type: "text" };
import CONVERSATION from "../../../integrations/claude-code/hooks/conversation.ts" with { type: "text" };
import DIALOGS from "../../../integrations/claude-code/hooks/dialogs.ts" with { type: "text" };
import FORMS from "../../../integrations/claude-code/hooks/forms.ts" with { type: "text" };
import HOOKS from "../../../integrations/claude-code/hooks/hooks.json" with { type: "text" };
import LINK from "../../../integrations/claude-code/hooks/link.ts" with { type: "text" };
import REGISTER from "../../../integrations/claude-code/hooks/register.ts" with { type: "text" };
import SESSION from "../../../integrations/claude-code/hooks/session.ts" with { type: "text" };
import TURNS from "../../../integrations/claude-code/hooks/turns.ts" with { type: "text" };
import MANIFEST from "../../../integrations/claude-code/plugin.json" with { type: "text" };
import OFF from "../../../integrations/claude-code/off.json" with { type: "text" };
import { listAt, stringAt } from "../../base/text/json.ts";
import { claudeFolder, modFolder } from "../../config/claude_code.ts";
import type { Environment } from "../../config/environment.ts";
import { ownCommand } from "../own_command.ts";
import { JSON_FORMAT } from "./formats/json.ts";
import { type InstallPart, setting, wholeFile } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";

/** Claude Code looks for the manifest, so with that last it never loads half of a first install. */
const FILES = {
  "hooks/answering.ts": ANSWERING,
  "hooks/claude.ts": CLAUDE,
  "hooks/command.ts": COMMAND,
  "hooks/conversation.ts": CONVERSATION,
  "hooks/dialogs.ts": DIALOGS,
  "hooks/forms.ts": FORMS,
  "hooks/link.ts": LINK,
  "hooks/register.ts": REGISTER,
  "hooks/session.ts": SESSION,
  "hooks/turns.ts": TURNS,
  "hooks/hooks.json": HOOKS,
  // The settings with which the preset `claude` keeps the mod out of hail's own calls.
  "off.json": OFF,
  ".claude-plugin/plugin.json": MANIFEST,
};

export const APPROVALS = "approvals";

export function claudeMod(environment: Environment): InstallPart[] {
  return Object.entries({ "hooks/hail.json": `${JSON.stringify({ command: ownCommand() })}\n`, ...FILES })
    .map(([name, text]) => wholeFile(EXTENSION, `${modFolder(environment)}/${name}`, text));
}

/** The file by which the mod knows of `--approvals`. */
export function approvalsSwitch(environment: Environment): InstallPart {
  const text = "While this file is here and you are away, each permission prompt goes to your phone too.\n";
  return wholeFile(APPROVALS, `${modFolder(environment)}/approvals`, text);
}

/** The entry in Claude Code's settings that `--approvals` once added. Beside the mod, it would ask twice. */
export function settingsHook(environment: Environment): InstallPart {
  const path = `${claudeFolder(environment)}/settings.json`;
  const isOwn = (group: unknown): boolean =>
    listAt(group, "hooks").some((hook) => stringAt(hook, "command")?.includes(" _permission-hook"));
  const place = { path, format: JSON_FORMAT, within: ["hooks", "PermissionRequest"], isOwn };
  return { ...setting("hook", place, undefined), slot: "hook" };
}
