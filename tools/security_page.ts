// Writes the table that `hail doctor --permissions` prints into docs/security.md.

import { permissionsTable } from "../src/cli/permissions_table.ts";

const PAGE = new URL("../docs/security.md", import.meta.url);
const TABLE = /(?<=\$ hail doctor --permissions\n)[^]*?(?=\n```)/;

Deno.writeTextFileSync(PAGE, Deno.readTextFileSync(PAGE).replace(TABLE, permissionsTable));
