import { HailError } from "../base/errors.ts";
import { likelyName } from "../base/text/likely_name.ts";
import { isRequestMode } from "../config/modes.ts";
import { CALL_COMMANDS } from "./catalog/calls.ts";
import type { CommandSpec } from "./catalog/command.ts";
import { EXTRA_ARGS, type KnownFlags, knownFlags } from "./known_flags.ts";

/** What other programs call hail's modes. */
const MODE_SYNONYMS = new Map([["read-only", "advice"], ["readonly", "advice"], ["approve", "execute"]]);
/** Other programs' flags for what hail does in its own way. */
const OWN_WAYS: readonly (readonly [flags: readonly string[], way: string])[] = [
  [["--background", "--async", "--detach"], "To ask in the background, use hail send."],
  [["--output-format"], "For JSON, use --json."],
  [["--resume"], "To continue a thread, use --thread ID."],
  [
    ["--dangerously-skip-permissions", "--dangerously-bypass-approvals-and-sandbox"],
    "Use --permissions full.",
  ],
  [["--full-auto"], "Use --permissions edit."],
];

interface NearMiss {
  /** What follows the flag's spelling in the error. */
  readonly complaint: string;
  readonly takesValue: boolean;
}

function longNames(flags: KnownFlags): string[] {
  return [...flags.keys()].filter((name) => name.startsWith("--")).map((name) => name.slice(2));
}

/** For the commands that call an agent, which share most of their flags. */
function nearMissOfCall(spelling: string): NearMiss | undefined {
  for (const [name, sister] of Object.entries(CALL_COMMANDS)) {
    const flag = knownFlags(sister).get(spelling);
    if (flag) {
      return { complaint: `is a flag of another command, hail ${name}.`, takesValue: flag.takesValue };
    }
  }
  const [, way] = OWN_WAYS.find(([flags]) => flags.includes(spelling)) ?? [];
  if (way) return { complaint: `is not a flag. ${way}`, takesValue: false };
  if (!spelling.startsWith("--")) return undefined;
  const bare = spelling.slice(2);
  const mode = MODE_SYNONYMS.get(bare) ?? bare;
  if (isRequestMode(mode)) {
    return { complaint: `is not a flag. Did you mean --mode ${mode}?`, takesValue: false };
  }
}

/** What a flag that the command lacks was likely meant to do, if that is something that hail does. */
export function nearMiss(spelling: string, flags: KnownFlags): NearMiss | undefined {
  const ofCall = flags.has("--mode") ? nearMissOfCall(spelling) : undefined;
  if (ofCall) return ofCall;
  const names = longNames(flags);
  const bare = spelling.replace(/^--?/, "");
  const likely = spelling.startsWith("--")
    ? names.find((name) => name.startsWith(`${bare}-`)) ?? likelyName(bare, names)
    : names.find((name) => name === bare);
  const flag = flags.get(`--${likely}`);
  return flag && { complaint: `is not a flag. Did you mean ${flag.name}?`, takesValue: flag.takesValue };
}

export function unknownFlag(spelling: string, flags: KnownFlags, { takesMessage }: CommandSpec): HailError {
  const otherwise = flags.has(EXTRA_ARGS) && ["-p", "--print"].includes(spelling)
    ? "is not needed: hail always prints the reply."
    : flags.has(EXTRA_ARGS)
    ? `is not a flag of hail. To hand it to the agent's program, quote it with any value: ${EXTRA_ARGS} "${spelling} ...".`
    : `is not a flag. The flags are: --${longNames(flags).join(", --")}.`;
  const asText = takesMessage ? " To send it as text, put -- before the message." : "";
  return new HailError("usage", `${spelling} ${nearMiss(spelling, flags)?.complaint ?? otherwise}${asText}`);
}
