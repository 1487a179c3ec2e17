import { excerpt } from "./characters.ts";
import { plainText } from "./plain_text.ts";

const LONGEST_TITLE = 100;

/** The first line of a message that is not blank, as plain text. */
export function titleOf(message: string): string {
  return excerpt(plainText(message.slice(0, 2000)).trimStart().split("\n", 1)[0]!, LONGEST_TITLE);
}
