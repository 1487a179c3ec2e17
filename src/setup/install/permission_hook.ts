import { statOrNothing } from "../../base/files.ts";
import { listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { claudeFolder, HOOK_COMMAND, HOOK_SECONDS } from "../../config/claude_code.ts";
import type { Environment } from "../../config/environment.ts";
import { ownCommand } from "../own_command.ts";
import { JSON_FORMAT } from "./formats/json.ts";
import { type Part, setting } from "./part.ts";

/** An absolute path at the start of a command, bare or in single quotes. */
const PROGRAM = /^(?:'(\/[^']*)'|(\/[^\s'"\\$]*)) /;

function commandIn(group: unknown): string | undefined {
  return listAt(group, "hooks").map((hook) => stringAt(hook, "command")).find((command) =>
    command?.includes(` ${HOOK_COMMAND}`)
  );
}

/** The entry in Claude Code's settings that runs hail at each permission prompt. */
export function permissionHook(environment: Environment): Part {
  const path = `${claudeFolder(environment)}/settings.json`;
  const command = shellCommand([...ownCommand(), HOOK_COMMAND]);
  const place = {
    path,
    format: JSON_FORMAT,
    within: ["hooks", "PermissionRequest"],
    isOwn: (group: unknown) => commandIn(group) !== undefined,
  };
  return {
    ...setting("hook", place, { hooks: [{ type: "command", command, timeout: HOOK_SECONDS }] }),
    slot: "hook",
    faultIn(current, text) {
      if (valueAt(JSON_FORMAT.parse(text), "disableAllHooks") === true) {
        return `disableAllHooks in ${path} keeps it from running. Take that out.`;
      }
      const program = PROGRAM.exec(commandIn(current) ?? "")?.slice(1).find(Boolean);
      if (program === undefined || statOrNothing(program)) return undefined;
      return `there is no program ${program}. Run: hail install claude-code --approvals`;
    },
  };
}
