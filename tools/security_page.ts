// Writes the table that `hail doctor --permissions` prints into docs/security.md.

import { COMMANDS } from "../src/cli/index.ts";
import { permissionsTable } from "../src/cli/permissions_table.ts";

const PAGE = new URL("../docs/security.md", import.meta.url);
const TABLE = /(?<=\$ hail doctor --permissions\n)[^]*?(?=\n```)/;

const table = await permissionsTable(COMMANDS);
Deno.writeTextFileSync(PAGE, Deno.readTextFileSync(PAGE).replace(TABLE, () => table));
