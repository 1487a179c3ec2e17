import { isObject, type JsonObject, listAt, stringAt } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { CUT_OFF, failureKind, OUT_OF_TURNS, type Reading } from "./reader.ts";

/** Why a turn fell short. `text` is Claude Code's own words about that. */
export type TurnFailure = Reading & Required<Pick<Reading, "failure">>;

const REFUSED_SHELL =
  "may not run the shell command in that slash command. It needs --mode action, and perhaps --permissions full";

/** With `stop_hook_prevented`, a Stop hook has ended a turn that was over anyway. */
const WHOLE_ENDINGS = ["completed", "stop_hook_prevented"];

const EARLY_ENDINGS = new Map([
  ["hook_stopped", "was stopped by one of its hooks before the work was done"],
  ["tool_deferred", "stopped at a tool call that one of its hooks put off"],
]);

const cut = (remark: string): TurnFailure => ({ text: "", failure: "cut", remark });

/** What a `result` event shows to be wrong with its turn. Its `subtype` says "success" for most failures too. */
export function failureOfTurn(event: JsonObject): TurnFailure | undefined {
  const errors = listAt(event, "errors").filter((error) => typeof error === "string").join("\n");
  const text = stringAt(event, "result") ?? errors;
  const subtype = stringAt(event, "subtype") ?? "success";
  const reason = stringAt(event, "terminal_reason") ?? "completed";
  // Claude Code's own words name the amount, which an agent that asks is not told.
  if (subtype === "error_max_budget_usd") {
    return { text: "", failure: "error", remark: "stopped at its budget" };
  }
  if (subtype === "error_max_turns") return { text: "", ...OUT_OF_TURNS };
  if (event.api_error === "max_output_tokens" || event.stop_reason === "max_tokens") {
    return { text: "", ...CUT_OFF };
  }
  if (reason === "five_hour_line_reached") return { text, failure: "usage_limit" };
  if (isObject(event.prompt_ending)) {
    const remark = "never gave the message to its model, since one of its hooks refused it";
    return { text: text.split("\n\nOriginal prompt: ")[0]!.trim(), failure: "error", remark };
  }
  if (text.startsWith("Shell command permission check failed for pattern")) {
    return { text, failure: "error", remark: REFUSED_SHELL };
  }
  // The model has answered, and the denials name the tools.
  if (errors.includes("[auto_mode_unchecked]") && reason === "completed") {
    return cut("could not reach the safety check of its auto mode");
  }
  if (event.is_error === true || subtype !== "success") {
    const remark = subtype === "success" ? undefined : `ended with ${subtype}`;
    return { text, failure: failureKind(text, event.api_error_status), remark };
  }
  if (WHOLE_ENDINGS.includes(reason)) return undefined;
  return cut(EARLY_ENDINGS.get(reason) ?? `stopped before the work was done (${maskedExcerpt(reason, 60)})`);
}

/** Whether the turn answered another session, which wrote to this one's inbox, and nothing of the caller's. */
export function isForOtherSession(event: JsonObject): boolean {
  return ["peer", "channel"].includes(stringAt(event, "origin", "kind") ?? "") &&
    stringAt(event, "origin", "senderTaskId") === undefined && event.user_message_uuid === undefined;
}
