// Scripts written for herdr-hitl rely on how Go reads flags: `--free=false`, `--default ""`, `-ojson`, and a value
// that starts with a dash. The parser of the other commands refuses those.

import { parseArgs } from "node:util";
import { HailError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { DURATION_EXAMPLES, parseDuration } from "../../base/text/times.ts";
import { didYouMean } from "../../base/text/likely_name.ts";

interface FlagSpec {
  readonly short?: string;
  /** What its value is called. A switch has none. */
  readonly value?: string;
  readonly help: string;
}

const FLAGS = {
  "title": { short: "t", value: "text", help: "A one-line summary" },
  "message": { short: "m", value: "text", help: "The body, in Markdown. - reads stdin" },
  "message-file": { value: "path", help: "Read the body from a file" },
  "choice": { short: "c", value: "id=Label", help: "A choice. Repeat it, or write a,b" },
  "primary": { value: "ids", help: "Show these choices as the affirmative ones" },
  "danger": { value: "ids", help: "Show these choices as destructive" },
  "free": { help: "Allow a typed answer. --free=false forces a choice" },
  "attach": { short: "a", value: "path", help: "An image or document. May be repeated" },
  "timeout": { value: "time", help: "How long to wait, as in 15m. 0 waits for ever" },
  "transport": { value: "names", help: "telegram, discord, ntfy, page, local or all" },
  "channel": { value: "messenger|terminal|auto", help: "Where to ask, in place of your settings" },
  "agent": { value: "label", help: "The asker's name, as the person sees it" },
  "thread": { value: "thread", help: "The thread that it belongs to" },
  "default": { value: "text", help: "Print this and exit 0 if the time runs out" },
  "format": { short: "o", value: "text|json", help: "The form of the output" },
  "json": { help: "The same as --format json" },
  "for": { value: "time", help: "Only for this long, as in 2h" },
  "text": { value: "text", help: "A typed answer" },
  "decline": { help: "Refuse to answer" },
  "reason": { value: "text", help: "Why, for the person and the thread" },
  "force": { help: "Replace what is there" },
  "dir": { value: "folder", help: "Where to put it" },
  "mirror": { help: "Also post every thread there, and take commands from you" },
  "api-base": { value: "url", help: "Another server of the messenger's API" },
  "config-dir": { value: "folder", help: "Use the agents.toml in this folder" },
  "socket": { value: "path", help: "Where a new daemon listens" },
  "verbose": { short: "v", help: "Say on stderr what is happening" },
  "quiet": { short: "q", help: "Print no warnings" },
  "help": { short: "h", help: "Show this help" },
} satisfies Record<string, FlagSpec>;

export type FlagName = keyof typeof FLAGS;
export const COMMON_FLAGS: readonly FlagName[] = ["config-dir", "socket", "verbose", "quiet", "help"];

export const FLAG_SPECS: ReadonlyMap<string, FlagSpec> = new Map(Object.entries(FLAGS));

/** Splits at a comma that has no space after it, except inside an item that is in double quotes. */
function splitList(text: string): string[] {
  const items = [...`,${text}`.matchAll(/,(?:"((?:[^"]|"")*)"(?=,\S|$)|((?:[^,]|,(?=\s|$))*))/g)];
  return items.map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain!);
}

/** A command line of `hail human`. Each reader throws a `usage` error for a value that will not do. */
export class Arguments {
  readonly words: string[] = [];
  readonly #given: { readonly name: string; readonly spelling: string; readonly value?: string }[] = [];

  constructor(args: readonly string[]) {
    const options = Object.fromEntries(
      [...FLAG_SPECS].map((
        [name, { short, value }],
      ) => [name, { type: value ? "string" as const : "boolean" as const, ...(short && { short }) }]),
    );
    const { tokens } = parseArgs({
      args: [...args],
      options,
      strict: false,
      tokens: true,
      allowPositionals: true,
    });
    for (const token of tokens) {
      if (token.kind === "positional") this.words.push(token.value);
      if (token.kind !== "option") continue;
      const isJoinedToShort = token.inlineValue && !token.rawName.startsWith("--");
      this.#given.push({
        name: token.name,
        spelling: token.rawName,
        value: isJoinedToShort ? token.value.replace(/^=/, "") : token.value,
      });
    }
  }

  checkFlags(own: readonly FlagName[]): void {
    const known: readonly string[] = [...own, ...COMMON_FLAGS];
    for (const { name, spelling, value } of this.#given) {
      if (!known.includes(name)) {
        throw new HailError(
          "usage",
          `${excerpt(spelling, 40)} is not a flag of this command.${
            didYouMean(name, known) || " See: --help"
          }`,
        );
      }
      if (FLAG_SPECS.get(name)!.value && value === undefined) {
        throw new HailError("usage", `${spelling} needs a value.`);
      }
    }
  }

  all(name: FlagName): string[] {
    return this.#given.filter((flag) => flag.name === name).map(({ value = "true" }) => value);
  }

  text(name: FlagName): string | undefined {
    return this.all(name).at(-1);
  }

  list(name: FlagName): string[] {
    return this.all(name).flatMap(splitList).map((item) => item.trim()).filter(Boolean);
  }

  #invalid(name: FlagName, value: string, expected: string): HailError {
    return new HailError("usage", `"${excerpt(value, 40)}" will not do for --${name}. Give ${expected}.`);
  }

  isOn(name: FlagName, byDefault = false): boolean {
    const value = this.text(name);
    if (value === undefined) return byDefault;
    if (/^(?:1|t|true|0|f|false)$/i.test(value)) return /^[1t]/i.test(value);
    throw this.#invalid(name, value, "true or false");
  }

  seconds(name: FlagName): number | undefined {
    const value = this.text(name);
    const seconds = value === undefined ? undefined : parseDuration(value);
    if (value !== undefined && seconds === undefined) throw this.#invalid(name, value, DURATION_EXAMPLES);
    return seconds;
  }

  among<T extends string>(name: FlagName, allowed: readonly T[]): T[] {
    return this.list(name).flatMap((item) => item.split(/,\s+/)).map((value) => {
      const found = allowed.find((at) => at === value.toLowerCase());
      if (found === undefined) throw this.#invalid(name, value, `one of ${allowed.join(", ")}`);
      return found;
    });
  }

  get isJson(): boolean {
    return this.among("format", ["text", "json"]).at(-1) === "json" || this.isOn("json");
  }
}
