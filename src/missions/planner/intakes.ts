import { excerpt } from "../../base/text/characters.ts";
import { utcTime } from "../../base/text/times.ts";
import type { Journal } from "../../store/journal.ts";
import { masked } from "../../store/messages.ts";
import { recordEvent } from "../events.ts";
import { requireText, withoutBlanks } from "../given_values.ts";
import { newId } from "../ids.ts";
import { Refusal } from "../refusal.ts";
import { parkNote } from "./notes.ts";
import { addRecord, findRecord } from "./planner_records.ts";

/** Keeps a thought as it was said. Nothing ever changes it. */
export function captureIntake(journal: Journal, raw: string): { intake_id: string; actionable: false } {
  requireText("raw", raw);
  const intake_id = newId("I");
  const intake = {
    intake_id,
    raw: masked(raw),
    captured_at: utcTime(journal.clock.now()),
    actionable: false,
  };
  journal.transaction(() => {
    addRecord(journal, "intake", intake_id, intake);
    recordEvent(journal, "intake_captured", { intake_id });
  });
  return { intake_id, actionable: false };
}

function oneLine(text: string, name: string): string {
  const line = requireText(name, text);
  if (!line.includes("\n")) return masked(line);
  throw new Refusal("invalid_args", `${name} has several lines. Keep one, and put the rest in parklist.`);
}

/** Reduces an intake to one decision and one next step. The rest goes to the inbox. */
export function distillIntake(
  journal: Journal,
  request: { intake_id: string; decision: string; next_step: string; parklist?: readonly string[] },
): { intake_id: string; decision: string; next_step: string; parked_count: number } {
  const { intake_id } = request;
  if (!findRecord(journal, "intake", intake_id)) {
    const message = `there is no intake "${excerpt(intake_id, 80)}". Give an id that hai_intake returned.`;
    throw new Refusal("invalid_args", message);
  }
  const rest = withoutBlanks(request.parklist ?? []);
  const outcome = {
    intake_id,
    decision: oneLine(request.decision, "decision"),
    next_step: oneLine(request.next_step, "next_step"),
    parked_count: rest.length,
  };
  const distill_id = newId("A");
  journal.transaction(() => {
    for (const text of rest) parkNote(journal, { text, tags: ["distilled", intake_id] });
    addRecord(journal, "distillation", distill_id, {
      ...outcome,
      distill_id,
      distilled_at: utcTime(journal.clock.now()),
    });
    recordEvent(journal, "intake_distilled", { intake_id, distill_id, parked_count: rest.length });
  });
  return outcome;
}
