import { wrap } from "../base/text/split_text.ts";
import { jsonLine } from "./json_line.ts";
import { PERMISSIONS } from "./permissions.ts";

const INDENT = " ".repeat(12);
const WIDTH = 80 - INDENT.length;
/** Holds a command and its verb on one line. */
const GLUE = "\0";

const KEY = wrap(
  "Each command gives up, as it starts, the right to start programs (run) and to use the network (net), " +
    "unless it needs them. Files stay open to it, and the programs that it starts are not confined.",
  80,
).join("\n");

export function permissionsTable(): string {
  const rows = PERMISSIONS.map(({ run, net, why, commands }) => {
    const names = commands.map((name) => name.replace(" ", GLUE)).join(", ");
    const lines = [...wrap(names, WIDTH), ...wrap(`(${why}.)`, WIDTH)];
    return run.padEnd(5) + net.padEnd(7) + lines.join(`\n${INDENT}`).replaceAll(GLUE, " ");
  });
  return `${KEY}\n\nrun  net    Commands\n${rows.join("\n\n")}`;
}

export function permissionsJson(): string {
  return PERMISSIONS.flatMap(({ commands, ...needs }) =>
    commands.map((command) => jsonLine({ command, ...needs }))
  ).join("\n");
}
