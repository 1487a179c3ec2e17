import ASKS from "../../../integrations/pi/asks.ts" with { type: "text" };
import GATE from "../../../integrations/pi/gate.ts" with { type: "text" };
import IDENTITY from "../../../integrations/pi/identity.ts" with { type: "text" };
import INDEX from "../../../integrations/pi/index.ts" with { type: "text" };
import MEMORY from "../../../integrations/pi/memory.ts" with { type: "text" };
import OUTBOX from "../../../integrations/pi/outbox.ts" with { type: "text" };
import PERMISSION_SYSTEM from "../../../integrations/pi/permission_system.ts" with { type: "text" };
import PI from "../../../integrations/pi/pi.ts" with { type: "text" };
import REPLAY from "../../../integrations/pi/replay.ts" with { type: "text" };
import SESSION from "../../../integrations/pi/session.ts" with { type: "text" };
import SHARING from "../../../integrations/pi/sharing.ts" with { type: "text" };
import TRIM from "../../../integrations/pi/trim.ts" with { type: "text" };
import TURNS from "../../../integrations/pi/turns.ts" with { type: "text" };
import { withCommonFiles } from "./common_files.ts";
import { type InstallPart, wholeFile } from "./part.ts";

export const EXTENSION = "extension";

/** pi looks for index.ts, so with that last it never loads half of a first install. */
const FILES = {
  "asks.ts": ASKS,
  "gate.ts": GATE,
  "identity.ts": IDENTITY,
  "memory.ts": MEMORY,
  "outbox.ts": OUTBOX,
  "permission_system.ts": PERMISSION_SYSTEM,
  "pi.ts": PI,
  "replay.ts": REPLAY,
  "session.ts": SESSION,
  "sharing.ts": SHARING,
  "trim.ts": TRIM,
  "turns.ts": TURNS,
  "index.ts": INDEX,
};

/** The files of hail's extension, where the pi that keeps its settings in `agentFolder` finds them. */
export function piExtension(agentFolder: string): InstallPart[] {
  return withCommonFiles(FILES).map(([name, text]) =>
    wholeFile(EXTENSION, `${agentFolder}/extensions/hail/${name}`, text)
  );
}
