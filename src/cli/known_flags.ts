import type { CommandSpec } from "./catalog/command.ts";

/** The flag whose value is the flags of an agent's program, which may be spelled as hail's are. */
export const EXTRA_ARGS = "--extra-args";

export interface KnownFlag {
  /** The long spelling, with its dashes. */
  readonly name: string;
  readonly takesValue: boolean;
  readonly mayRepeat: boolean;
}

/** By each spelling, long and short. */
export type KnownFlags = ReadonlyMap<string, KnownFlag>;

const HELP: KnownFlag = { name: "--help", takesValue: false, mayRepeat: false };

/** `--dry-run` for `dryRun`. */
export function longSpelling(key: string): string {
  return `--${key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function knownFlags({ buildParser }: CommandSpec): KnownFlags {
  const { parameters } = buildParser();
  const flags = new Map([["--help", HELP], ["-h", HELP]]);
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
