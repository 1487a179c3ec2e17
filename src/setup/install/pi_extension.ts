import ASKS from "../../../integrations/pi/asks.ts" with { type: "text" };
import FIELDS from "../../../integrations/pi/fields.ts" with { type: "text" };
import GATE from "../../../integrations/pi/gate.ts" with { type: "text" };
import IDENTITY from "../../../integrations/pi/identity.ts" with { type: "text" };
import INDEX from "../../../integrations/pi/index.ts" with { type: "text" };
import LINK from "../../../integrations/pi/link.ts" with { type: "text" };
import MEMORY from "../../../integrations/pi/memory.ts" with { type: "text" };
import OUTBOX from "../../../integrations/pi/outbox.ts" with { type: "text" };
import PERMISSION_SYSTEM from "../../../integrations/pi/permission_system.ts" with { type: "text" };
import PI from "../../../integrations/pi/pi.ts" with { type: "text" };
import REPLAY from "../../../integrations/pi/replay.ts" with { type: "text" };
import SESSION from "../../../integrations/pi/session.ts" with { type: "text" };
import SHARING from "../../../integrations/pi/sharing.ts" with { type: "text" };
import SOCKETS from "../../../integrations/pi/sockets.ts" with { type: "text" };
import TEXT from "../../../integrations/pi/text.ts" with { type: "text" };
import TRIM from "../../../integrations/pi/trim.ts" with { type: "text" };
import TURNS from "../../../integrations/pi/turns.ts" with { type: "text" };
import WIRE from "../../../integrations/pi/wire.ts" with { type: "text" };
import { ownCommand } from "../own_command.ts";
import { type Part, wholeFile } from "./part.ts";

export const EXTENSION = "extension";

/** pi looks for index.ts, so with that last it never loads half of a first install. */
const FILES = {
  "asks.ts": ASKS,
  "fields.ts": FIELDS,
  "gate.ts": GATE,
  "identity.ts": IDENTITY,
  "link.ts": LINK,
  "memory.ts": MEMORY,
  "outbox.ts": OUTBOX,
  "permission_system.ts": PERMISSION_SYSTEM,
  "pi.ts": PI,
  "replay.ts": REPLAY,
  "session.ts": SESSION,
  "sharing.ts": SHARING,
  "sockets.ts": SOCKETS,
  "text.ts": TEXT,
  "trim.ts": TRIM,
  "turns.ts": TURNS,
  "wire.ts": WIRE,
  "index.ts": INDEX,
};

/** The files of hail's extension, where the pi that keeps its settings in `agentFolder` finds them. */
export function piExtension(agentFolder: string): Part[] {
  const command = `${JSON.stringify({ command: ownCommand() })}\n`;
  return Object.entries({ "hail.json": command, ...FILES }).map(([name, text]) =>
    wholeFile(EXTENSION, `${agentFolder}/extensions/hail/${name}`, text)
  );
}
