import { usageError } from "../base/errors.ts";
import { COMMANDS } from "./index.ts";
import type { Dialect, SpelledFlag } from "./parse.ts";

function flagsIn(arg: string): SpelledFlag[] {
  if (!arg.startsWith("-")) return [];
  const [, spelling, attached] =
    /^(--?[A-Za-z][\w-]*)(?:=([^]*))?$/.exec(arg.replace(/^(-[a-z])(?=\d+$)/, "$1=")) ?? [];
  return spelling === undefined ? [] : [{ spelling, attached }];
}

function join(complaints: readonly string[], name: string): string {
  return `${complaints.join(". ").replace(/(?<!\?)$/, ".")} See: hail help ${name}`;
}

/** How every command but `hail human` spells its flags, and words its complaints. */
export const HAIL_DIALECT: Dialect = {
  flagsIn,
  async checkFlag(given, scanned) {
    const { spelling, attached, flag, text, following } = given;
    if (!flag || following) {
      const { checkStrayFlag } = await import("./unknown_flag.ts");
      return await checkStrayFlag(given, scanned, COMMANDS, (arg) => flagsIn(arg).length > 0);
    }
    if (flag.value === undefined && attached !== undefined) throw usageError(`${spelling} takes no value.`);
    if (flag.value === undefined) return;
    // The value of --extra-args is another program's flags, which may be spelled as hail's are.
    const isFlag = text === "--" || (scanned.known.has(text ?? "") && flag.name !== "--extra-args");
    if (!text || (attached === undefined && isFlag)) {
      throw usageError(`${spelling} needs a value, as in ${spelling} VALUE.`);
    }
  },
  extraWord: (word, { name }) => join([`"${word}" is one word too many`], name),
  badValue: (flagName, { text, expected }) => `"${text}" will not do for ${flagName}: give ${expected}`,
  join,
};
