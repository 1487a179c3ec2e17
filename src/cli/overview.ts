import type { CommandSpec } from "./command.ts";

/** The text of `hail --help`. */
export function overview(commands: ReadonlyMap<string, CommandSpec>): string {
  const all = [...commands.values()];
  const width = Math.max(...all.map(({ synopsis }) => synopsis.length));
  const groups = [...Map.groupBy(all, ({ group }) => group)].map(([group, members]) =>
    [group, ...members.map(({ synopsis, parser }) => `  hail ${synopsis.padEnd(width)}  ${parser.brief}`)]
      .join("\n")
  );
  return [
    "hail asks AI agents, on this machine or over SSH. New here? Try: hail demo",
    ...groups,
    "hail help <command> shows a command's flags, and hail version the version.",
  ].join("\n\n");
}
