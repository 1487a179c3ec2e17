// How an MCP form says that it is about one of hail's approvals.

import { stringAt } from "../../base/text/json.ts";

const KEY = "hail/approval";

/** For the form's `_meta`. */
export function formMark(approval: string): Record<string, string> {
  return { [KEY]: approval };
}

export function approvalOfForm(form: unknown): string | undefined {
  return stringAt(form, "_meta", KEY);
}
