import { isRequestMode } from "../config/modes.ts";
import { HailError } from "../errors.ts";
import { likelyName } from "../text/likely_name.ts";
import type { CommandSpec } from "./catalog/command.ts";

const FLAG = /^(--?[A-Za-z][\w-]*)(?:=([^]*))?$/;

/** What other programs call hail's modes, or the `send` command. */
const MODE_SYNONYMS = new Map([["read-only", "advice"], ["readonly", "advice"], ["approve", "execute"]]);
const SEND_SYNONYMS = ["background", "async", "detach"];

interface KnownFlag {
  /** The long spelling, with its dashes. */
  readonly name: string;
  readonly takesValue: boolean;
  readonly mayRepeat: boolean;
}

/** `--dry-run` for `dryRun`. */
export function longSpelling(key: string): string {
  return `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

function knownFlags({ buildParser }: CommandSpec): Map<string, KnownFlag> {
  const { parameters } = buildParser();
  const flags = new Map<string, KnownFlag>([["--help", {
    name: "--help",
    takesValue: false,
    mayRepeat: false,
  }]]);
  for (const [key, flag] of Object.entries(parameters.flags ?? {})) {
    const name = longSpelling(key);
    const known = { name, takesValue: flag.kind !== "boolean", mayRepeat: "variadic" in flag };
    flags.set(name, known);
    for (const [alias, target] of Object.entries(parameters.aliases ?? {})) {
      if (target === key) flags.set(`-${alias}`, known);
    }
  }
  return flags;
}

/** Refuses an unknown flag, unless it can be a word of the message. */
function checkUnknown(
  spelling: string,
  flags: Map<string, KnownFlag>,
  { takesMessage, refuses }: CommandSpec,
): void {
  const asText = takesMessage ? " To send it as text, put -- before the message." : "";
  if (refuses?.includes(spelling)) {
    throw new HailError("usage", `${spelling} is a flag of another command, not of this one.${asText}`);
  }
  const longNames = [...flags.keys()].filter((name) => name.startsWith("--")).map((name) => name.slice(2));
  const bare = spelling.replace(/^--?/, "");
  if (flags.has("--mode") && spelling.startsWith("--") && SEND_SYNONYMS.includes(bare)) {
    throw new HailError(
      "usage",
      `${spelling} is not a flag. To ask in the background, use hail send.${asText}`,
    );
  }
  // As text, `--read-only` or `--dry` would run an agent in the very way that the caller meant to prevent.
  const mode = MODE_SYNONYMS.get(bare) ?? bare;
  const meant = isRequestMode(mode) && flags.has("--mode")
    ? `mode ${mode}`
    : longNames.find((name) => name.startsWith(`${bare}-`));
  const likely = spelling.startsWith("--")
    ? meant ?? likelyName(bare, longNames)
    : longNames.find((name) => name === bare);
  if (likely === undefined && takesMessage) return;
  const hint = likely ? `Did you mean --${likely}?` : `The flags are: --${longNames.join(", --")}.`;
  throw new HailError("usage", `${spelling} is not a flag. ${hint}${asText}`);
}

/**
 * Parts a command's flags from its words, which the parser alone would take for flags if they start with a
 * dash. A known flag counts wherever it stands before `--`, and the last repeat wins.
 */
export function sortArguments(
  args: readonly string[],
  command: CommandSpec,
): { flags: string[]; words: string[] } {
  const known = knownFlags(command);
  const flags = new Map<unknown, string[]>();
  const words: string[] = [];
  for (let i = 0; i < args.length; i++) {
    const arg = args[i]!;
    if (arg === "--") {
      words.push(...args.slice(i + 1));
      break;
    }
    // Once a message has begun, -h is more likely about `ls` than about hail.
    const isHelp = arg === "-h" && (!command.takesMessage || words.length <= 1);
    const [, spelling, attached] = FLAG.exec(isHelp ? "--help" : arg.replace(/^(-[a-z])(?=\d+$)/, "$1=")) ??
      [];
    const flag = spelling === undefined ? undefined : known.get(spelling);
    if (!flag) {
      if (spelling !== undefined) checkUnknown(spelling, known, command);
      words.push(arg);
      continue;
    }
    const value = attached ?? (flag.takesValue ? args[++i] : undefined);
    if (!flag.takesValue && value !== undefined) throw new HailError("usage", `${spelling} takes no value.`);
    if (flag.takesValue && (!value || (attached === undefined && (value === "--" || known.has(value))))) {
      throw new HailError("usage", `${spelling} needs a value, as in ${spelling} VALUE.`);
    }
    // The parser reads a value that starts with a dash only when attached, and one with a newline only apart.
    const parts = value?.startsWith("-") ? [`${flag.name}=${value}`] : [flag.name, ...(value ? [value] : [])];
    flags.set(flag.mayRepeat ? i : flag.name, parts);
  }
  return { flags: flags.get("--help") ?? [...flags.values()].flat(), words };
}
