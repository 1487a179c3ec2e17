import FIELDS from "../../../integrations/common/fields.ts" with { type: "text" };
import LINK from "../../../integrations/common/link.ts" with { type: "text" };
import SOCKETS from "../../../integrations/common/sockets.ts" with { type: "text" };
import TEXT from "../../../integrations/common/text.ts" with { type: "text" };
import WIRE from "../../../integrations/common/wire.ts" with { type: "text" };
import { ownCommand } from "../own_command.ts";

const COMMON_FILES = {
  "fields.ts": FIELDS,
  "link.ts": LINK,
  "sockets.ts": SOCKETS,
  "text.ts": TEXT,
  "wire.ts": WIRE,
};

/** An extension's files after those of integrations/common, by name. Installed, all lie in one folder. */
export function withCommonFiles(files: Readonly<Record<string, string>>): [name: string, text: string][] {
  const command = `${JSON.stringify({ command: ownCommand() })}\n`;
  return Object.entries({ "hail.json": command, ...COMMON_FILES, ...files })
    .map(([name, text]) => [name, text.replaceAll('"../common/', '"./')]);
}
