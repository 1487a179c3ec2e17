import { wrap } from "../text/wrap.ts";
import { jsonLine } from "./json_line.ts";
import { PERMISSIONS } from "./permissions.ts";

const INDENT = " ".repeat(12);
const WIDTH = 80 - INDENT.length;
/** Holds a command and its verb on one line. */
const GLUE = "\0";

export function permissionsTable(): string {
  const rows = PERMISSIONS.map(({ run, net, why, commands }) => {
    const names = commands.map((name) => name.replace(" ", GLUE)).join(", ");
    const lines = [...wrap(names, WIDTH), ...wrap(`(${why}.)`, WIDTH)];
    return run.padEnd(5) + net.padEnd(7) + lines.join(`\n${INDENT}`).replaceAll(GLUE, " ");
  });
  return `run  net    Commands\n${rows.join("\n\n")}`;
}

export function permissionsJson(): string {
  return PERMISSIONS.flatMap(({ commands, ...needs }) =>
    commands.map((command) => jsonLine({ command, ...needs }))
  ).join("\n");
}
