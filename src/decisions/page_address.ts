import { parseObject, stringAt } from "../base/text/json.ts";
import type { Journal } from "../store/journal.ts";
import type { QuestionRequest } from "./request.ts";

/** A messenger has only this much room for a link. */
const LONGEST_LINK = 300;
const THIS_MACHINE = /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[::1\])$/;

/** The phone page's address, while it is on and a device is paired. */
export function pageAddress(journal: Journal): string | undefined {
  const row = journal.get<{ value: string }>(
    "SELECT value FROM meta WHERE key = 'page' AND EXISTS (SELECT 1 FROM devices)",
  );
  return row && stringAt(parseObject(row.value), "url");
}

/** Where a phone can answer this, if anywhere. On a phone, a loopback address would lead to the phone itself. */
export function pageLink(journal: Journal, { kind, approveVia }: QuestionRequest): string | undefined {
  if (kind === "notice" || approveVia?.includes("phone") === false) return undefined;
  const url = URL.parse(pageAddress(journal) ?? "");
  return url && !THIS_MACHINE.test(url.hostname) && url.href.length <= LONGEST_LINK ? url.href : undefined;
}
