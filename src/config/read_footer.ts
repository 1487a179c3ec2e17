import { messageOf } from "../base/errors.ts";
import { countCharacters } from "../base/text/characters.ts";
import { fromPython, type Pattern, toRegExp } from "../base/text/python_pattern.ts";
import { InvalidSetting, type KeyPath } from "./fields.ts";

/** Reads an agent's `footer`, a regular expression in Python's syntax. Throws `InvalidSetting`. */
export function readFooter(python: string, at: KeyPath): Pattern {
  if (countCharacters(python) > 300) throw new InvalidSetting(at, "is too long. Keep it to 300 characters.");
  let pattern: Pattern;
  try {
    pattern = fromPython(python);
  } catch (error) {
    const reason = messageOf(error).split(": ").at(-1);
    const problem = `is not a valid regular expression (${reason}). Write one like '^cost: \\$'.`;
    throw new InvalidSetting(at, problem);
  }
  if (!toRegExp(pattern).test("")) return pattern;
  throw new InvalidSetting(at, "matches an empty line, and so any line. Make it stricter, like '^cost: '.");
}
