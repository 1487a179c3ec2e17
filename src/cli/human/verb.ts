// What the commands of `hail human` share: herdr-hitl's kinds of flag, exit codes and JSON.

import { DURATION_EXAMPLES, parseDuration } from "../../base/text/times.ts";
import { CHANNEL_POLICIES, loadHumanSettings } from "../../config/human.ts";
import type { HumanServices } from "../../core/services.ts";
import { BadValue, type Command, flag, type FlagsOf, valueFlag } from "../command.ts";
import type { Flag, Flags } from "../command_spec.ts";
import type { CliContext } from "../context.ts";
import { terminalSafe } from "../terminal.ts";

export const COMMON_FLAGS = {
  configDir: flag.text("folder", "Use the agents.toml in this folder"),
  socket: flag.text("path", "Where a new daemon listens"),
  verbose: { ...flag.switch("Say on stderr what is happening"), short: "v" },
  quiet: { ...flag.switch("Print no warnings"), short: "q" },
};

/** A command of `hail human`, which takes the common flags after its own. */
export function defineVerb<const Own extends Flags = Record<never, never>>(
  verb: Omit<Command<Own & typeof COMMON_FLAGS>, "flags"> & { readonly flags?: Own },
): Command {
  return { ...verb, flags: { ...verb.flags, ...COMMON_FLAGS } };
}

/** Splits at a comma that has no space after it, except inside an item that is in double quotes. */
function splitList(text: string): string[] {
  const items = [...`,${text}`.matchAll(/,(?:"((?:[^"]|"")*)"(?=,\S|$)|((?:[^,]|,(?=\s|$))*))/g)];
  return items.map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain!);
}

function itemsOf(texts: readonly string[]): string[] {
  return texts.flatMap(splitList).map((item) => item.trim()).filter(Boolean);
}

export function commaListFlag(value: string, brief: string): Flag<string[]> {
  return { value, brief, read: itemsOf };
}

/** A list whose items are among `allowed`, in any case. */
export function choicesFlag<const Choice extends string>(
  value: string,
  brief: string,
  allowed: readonly Choice[],
): Flag<Choice[]> {
  const choose = (text: string): Choice => {
    const found = allowed.find((choice) => choice === text.toLowerCase());
    if (found === undefined) throw new BadValue(text, `one of ${allowed.join(", ")}`);
    return found;
  };
  return { value, brief, read: (texts) => itemsOf(texts).flatMap((item) => item.split(/,\s+/)).map(choose) };
}

/** A duration in seconds, which may be 0. */
export function durationFlag(brief: string): Flag<number> {
  return valueFlag("time", brief, DURATION_EXAMPLES, parseDuration);
}

export const CHANNEL_FLAG = choicesFlag(
  "messenger|terminal|auto",
  "Where to ask, in place of your settings",
  CHANNEL_POLICIES,
);

export const OUTPUT_FLAGS = {
  json: flag.switch("The same as --format json"),
  format: { ...choicesFlag("text|json", "The form of the output", ["text", "json"]), short: "o" },
};

export function wantsJson({ json = false, format }: FlagsOf<typeof OUTPUT_FLAGS>): boolean {
  return json || format?.at(-1) === "json";
}

/** herdr-hitl's codes, which `hail human` keeps. */
export const HUMAN_EXIT = { error: 1, usage: 2, timeout: 3, canceled: 4, terminal: 5, afk: 6 } as const;

export async function humanServices(cli: CliContext): Promise<HumanServices> {
  return { ...cli.basics, settings: await loadHumanSettings(cli.environment) };
}

/** Prints indented JSON, as herdr-hitl does. */
export function printJson({ terminal }: CliContext, value: unknown): void {
  terminal.write(`${terminalSafe(JSON.stringify(value, null, 2))}\n`);
}
