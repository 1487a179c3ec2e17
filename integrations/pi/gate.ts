import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Asks, Verdict } from "./asks.ts";
import { type Fields, fieldsOf, parseFields, stringOf } from "../common/fields.ts";
import { warnOnce } from "./memory.ts";
import type { Block, Context, ToolCall } from "./pi.ts";
import { clip, printable } from "../common/text.ts";

const SHOWN_LIMIT = 100_000;

/** The tools that the person chose. Undefined if the file is there but does not say. */
function chosenTools(path: string): readonly unknown[] | undefined {
  try {
    const tools = parseFields(readFileSync(path, "utf8").replace(/^\ufeff/, ""))?.ask;
    return Array.isArray(tools) && tools.every((tool) => typeof tool === "string") ? tools : undefined;
  } catch (error) {
    return fieldsOf(error).code === "ENOENT" ? [] : undefined;
  }
}

function signed(sign: string, text: string): string[] {
  return text === "" ? [] : text.split("\n").map((line) => sign + line);
}

/** Undefined where the input has another shape, so that nothing in it goes unseen. */
function diffOf({ path, edits, ...others }: Fields): string | undefined {
  if (typeof path !== "string" || !Array.isArray(edits) || Object.keys(others).length > 0) return undefined;
  const hunks = edits.map(fieldsOf).map(({ oldText, newText, ...rest }) =>
    typeof oldText === "string" && typeof newText === "string" && Object.keys(rest).length === 0 &&
    [...signed("-", oldText), ...signed("+", newText)].join("\n")
  );
  return hunks.includes(false) ? undefined : `${path}\n${hunks.join("\n\n")}`;
}

function describe({ toolName, input }: ToolCall): string {
  const text = toolName === "bash"
    ? stringOf(input.command)
    : toolName === "edit"
    ? diffOf(input)
    : undefined;
  return printable(clip(text ?? JSON.stringify(input, null, 2), SHOWN_LIMIT));
}

/**
 * The dialog takes the keyboard from a person who may be in mid-sentence, so Enter alone decides nothing, and other
 * words go on to the editor that they were meant for.
 */
async function typedYes(question: string, { ui }: Context, signal: AbortSignal): Promise<boolean> {
  for (;;) {
    const typed = await ui.input(`${question}\n\nType yes or no.`, "", { signal });
    if (typed === undefined || /^\s*(?:yes|y|no|n)\s*$/i.test(typed)) return /y/i.test(typed ?? "");
    ui.setEditorText(ui.getEditorText() + typed);
  }
}

/** hail's own permission prompt: one dialog, which the terminal or the phone answers. */
export async function gate(
  call: ToolCall,
  context: Context,
  asks: Asks,
  settingsPath: string,
): Promise<Block | undefined> {
  const { toolName } = call;
  const tools = chosenTools(settingsPath);
  // A typing mistake must not open the gate.
  if (!tools) {
    warnOnce(context, `every tool asks until ${settingsPath} reads like {"ask": ["bash"]}, in UTF-8.`);
  } else if (!tools.includes(toolName) && !tools.includes("*")) return undefined;

  const ask = {
    requestId: randomUUID(),
    title: `Allow ${printable(toolName)}?`,
    message: describe(call),
    toolName,
  };
  const answered = new AbortController();
  // A dialog that is closed from outside yields false, whatever the reason.
  let fromPhone: Verdict | undefined;
  asks.open(ask, (verdict) => {
    fromPhone ??= verdict;
    answered.abort();
  });
  // Stopping the run would leave the dialog open, and the run waiting for it.
  const run = context.signal;
  const signal = AbortSignal.any(run ? [answered.signal, run] : [answered.signal]);
  let isAllowed = false;
  try {
    const isConfirmed = await typedYes(`${ask.title}\n${ask.message}`, context, signal);
    isAllowed = !run?.aborted && (fromPhone ? fromPhone === "allow" : isConfirmed);
  } finally {
    asks.close(ask.requestId, isAllowed, fromPhone ? "phone" : "mac");
  }
  return isAllowed ? undefined : { block: true, reason: `The user did not allow this ${toolName} call.` };
}
