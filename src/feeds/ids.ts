import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { visibleText } from "../base/text/quoting.ts";

/** An agent's id for a report, in a form that can be printed on one line and typed back. */
export function spelledId(id: string): string {
  return visibleText(
    id.replace(/[\t\n\r]|\\(?=u\{)/g, (unseen) => `\\u{${unseen.charCodeAt(0).toString(16)}}`),
  );
}

export function originalId(spelled: string): string {
  return spelled.replace(/\\u\{([\da-f]{1,5})\}/g, (_, code) => String.fromCodePoint(parseInt(code, 16)));
}

/** False for an id that a feed could take for a way out of its folder. */
export function isSafeId(id: string): boolean {
  return id !== "" && id.length <= 2000 && !/^\/|\0|(^|\/)\.\.(\/|$)/.test(id);
}

export function checkId(id: string): void {
  if (isSafeId(id)) return;
  throw new HailError("other", `"${excerpt(spelledId(id), 60)}" is not a report's id. See: hail inbox --all`);
}
