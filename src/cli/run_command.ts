import type { Command } from "./command.ts";
import type { CliContext } from "./context.ts";
import type { ParsedArguments } from "./parse.ts";

/** Prints what `hail help WORDS` does. */
export async function showHelp(cli: CliContext, words: readonly string[]): Promise<void> {
  cli.keepOnly("files");
  cli.terminal.print(await (await import("./help/help.ts")).helpText(words, cli));
}

/** Runs a command that its caller has access to. `name` is what follows `hail`. */
export async function runCommand(
  cli: CliContext,
  name: string,
  command: Command,
  { flags, words, warnings }: ParsedArguments,
): Promise<number | void> {
  warnings.forEach(cli.warn);
  if (typeof flags.config === "string") {
    const other = cli.withConfig(flags.config);
    try {
      return await command.run(other, flags, ...words);
    } finally {
      await other.close();
    }
  }
  if (!command.editsConfig) return await command.run(cli, flags, ...words);
  const { audited } = await import("./config_audit.ts");
  return await audited(cli, name, () => command.run(cli, flags, ...words));
}
