import COMMAND from "../../../integrations/opencode/command.ts" with { type: "text" };
import CONVERSATION from "../../../integrations/opencode/conversation.ts" with { type: "text" };
import DIALOGS from "../../../integrations/opencode/dialogs.ts" with { type: "text" };
import ENTRIES from "../../../integrations/opencode/entries.ts" with { type: "text" };
import HISTORY from "../../../integrations/opencode/history.ts" with { type: "text" };
import INDEX from "../../../integrations/opencode/index.ts" with { type: "text" };
import OPENCODE from "../../../integrations/opencode/opencode.ts" with { type: "text" };
import PROMPTS from "../../../integrations/opencode/prompts.ts" with { type: "text" };
import SCREEN from "../../../integrations/opencode/screen.ts" with { type: "text" };
import SESSION from "../../../integrations/opencode/session.ts" with { type: "text" };
import TOOL_RUNS from "../../../integrations/opencode/tool_runs.ts" with { type: "text" };
import UPLINK from "../../../integrations/opencode/uplink.ts" with { type: "text" };
import UPLINKS from "../../../integrations/opencode/uplinks.ts" with { type: "text" };
import { withCommonFiles } from "./common_files.ts";
import { JSON_FORMAT } from "./formats/json.ts";
import { type InstallPart, setting, wholeFile } from "./part.ts";
import { EXTENSION } from "./pi_extension.ts";

const FILES = {
  "command.ts": COMMAND,
  "conversation.ts": CONVERSATION,
  "dialogs.ts": DIALOGS,
  "entries.ts": ENTRIES,
  "history.ts": HISTORY,
  "opencode.ts": OPENCODE,
  "prompts.ts": PROMPTS,
  "screen.ts": SCREEN,
  "session.ts": SESSION,
  "tool_runs.ts": TOOL_RUNS,
  "uplink.ts": UPLINK,
  "uplinks.ts": UPLINKS,
  "index.ts": INDEX,
};

/** hail's plugin, and the entry by which the OpenCode that keeps its settings in `folder` loads it. */
export function openCodePlugin(folder: string): InstallPart[] {
  // OpenCode reads this beside tui.json. A new tui.json would keep it from moving an older theme and keys there.
  const place = { path: `${folder}/tui.jsonc`, format: JSON_FORMAT, within: ["plugin"] };
  return [
    ...withCommonFiles(FILES).map(([name, text]) => wholeFile(EXTENSION, `${folder}/hail/${name}`, text)),
    setting("plugin", place, "./hail/index.ts"),
  ];
}
