import { usageError } from "../base/errors.ts";
import { likelyName } from "../base/text/likely_name.ts";
import { isRequestMode } from "../config/modes.ts";
import type { CommandIndex } from "./command_spec.ts";
import { type GivenFlag, type KnownFlags, knownFlags, type ScannedArguments } from "./parse.ts";

const EXTRA_ARGS = "--extra-args";
/** The commands that call an agent, which share most of their flags. */
const CALL_COMMANDS = ["ask", "send", "council"];

/** What other programs call hail's modes. */
const MODE_SYNONYMS = new Map([["read-only", "advice"], ["readonly", "advice"], ["approve", "execute"]]);
/** Other programs' flags for what hail does in its own way. */
const OWN_WAYS = new Map([
  ["--background", "To ask in the background, use hail send."],
  ["--async", "To ask in the background, use hail send."],
  ["--detach", "To ask in the background, use hail send."],
  ["--output-format", "For JSON, use --json."],
  ["--resume", "To continue a thread, use --thread ID."],
  ["--dangerously-skip-permissions", "Use --permissions full."],
  ["--dangerously-bypass-approvals-and-sandbox", "Use --permissions full."],
  ["--full-auto", "Use --permissions edit."],
  ["--json-schema", "Use --schema FILE."],
  ["--output-schema", "Use --schema FILE."],
]);

/** How other programs take an image. These also occur in messages, as in "what does sed -i do", so they may stay text. */
const FILE_FLAGS = ["-i", "--image", "-f", "--file", "--attach", "--attachment"];

interface NearMiss {
  /** What follows the flag's spelling in the error. */
  readonly complaint: string;
  /** Set if the flag that was meant takes a value. */
  readonly value?: string;
}

function longNames(flags: KnownFlags): string[] {
  return [...flags.keys()].filter((name) => name.startsWith("--")).map((name) => name.slice(2));
}

async function nearMissOfCall(spelling: string, commands: CommandIndex): Promise<NearMiss | undefined> {
  for (const name of CALL_COMMANDS) {
    const flag = knownFlags(await commands.get(name)!.load()).get(spelling);
    if (flag) return { complaint: `is a flag of another command, hail ${name}.`, value: flag.value };
  }
  const way = OWN_WAYS.get(spelling);
  if (way) return { complaint: `is not a flag. ${way}` };
  if (!spelling.startsWith("--")) return undefined;
  const bare = spelling.slice(2);
  const mode = MODE_SYNONYMS.get(bare) ?? bare;
  if (isRequestMode(mode)) return { complaint: `is not a flag. Did you mean --mode ${mode}?` };
}

/** What a flag that the command lacks was likely meant to do, if that is something that hail does. */
async function nearMiss(
  spelling: string,
  flags: KnownFlags,
  commands: CommandIndex,
): Promise<NearMiss | undefined> {
  const ofCall = flags.has("--mode") ? await nearMissOfCall(spelling, commands) : undefined;
  if (ofCall) return ofCall;
  const names = longNames(flags);
  const bare = spelling.replace(/^--?/, "");
  const likely = spelling.startsWith("--")
    ? names.find((name) => name.startsWith(`${bare}-`)) ?? likelyName(bare, names)
    : names.find((name) => name === bare);
  const flag = flags.get(`--${likely}`);
  return flag && { complaint: `is not a flag. Did you mean ${flag.name}?`, value: flag.value };
}

function plainComplaint(spelling: string, flags: KnownFlags): string {
  if (flags.has("--schema") && FILE_FLAGS.includes(spelling)) {
    return "is not a flag. To send an image or another file, use --context FILE.";
  }
  if (!flags.has(EXTRA_ARGS)) return `is not a flag. The flags are: --${longNames(flags).join(", --")}.`;
  if (["-p", "--print"].includes(spelling)) return "is not needed: hail always prints the reply.";
  return `is not a flag of hail. To hand it to the agent's program, quote it with any value: ${EXTRA_ARGS} "${spelling} ...".`;
}

/**
 * Judges a flag that the command lacks, or that stands among the bare words of a message. Throws a `usage` error, or
 * lets it pass as text, with a warning if it may have been meant for hail.
 */
export async function checkStrayFlag(
  { spelling, attached, flag, following }: GivenFlag,
  { known, command }: ScannedArguments,
  commands: CommandIndex,
  isFlag: (arg: string) => boolean,
): Promise<string | void> {
  const miss = flag ? undefined : await nearMiss(spelling, known, commands);
  const asText = command.takesMessage ? " To send it as text, put -- before the message." : "";
  const complaint = `${spelling} ${miss?.complaint ?? plainComplaint(spelling, known)}${asText}`;
  if (!following) throw usageError(complaint);
  const meant = flag ?? miss;
  // Flags are often added to the end of a line, where no word of the message follows them and their values.
  const next = following[meant?.value !== undefined && attached === undefined ? 1 : 0];
  if (!meant || (next !== undefined && !isFlag(next))) return;
  // As text, `--read-only` or `--dry` would run an agent in the very way that the caller meant to prevent.
  if (!flag) throw usageError(complaint);
  return `${spelling} is taken as a word of the message. For the flag, write ${flag.name}.`;
}
