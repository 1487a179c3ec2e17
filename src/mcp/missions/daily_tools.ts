import * as z from "zod";
import { stopDay } from "../../missions/planner/day_stop.ts";
import { INBOX_KINDS, readInbox } from "../../missions/planner/inbox.ts";
import { captureIntake, distillIntake } from "../../missions/planner/intakes.ts";
import { dropFocus, MAX_LANES, setFocus } from "../../missions/planner/lanes.ts";
import { parkNote } from "../../missions/planner/notes.ts";
import { UNTRUSTED } from "../results.ts";
import type { Tool } from "../tool.ts";
import { defineMissionTool } from "./mission_tool.ts";
import { texts } from "./shared_inputs.ts";

export const DAILY_TOOLS: readonly Tool[] = [
  defineMissionTool({
    name: "hai_park",
    description: "Put a side thought in the inbox, and carry on. The lanes and the focus stay as they are.",
    effect: "records",
    input: { text: z.string(), tags: texts.optional() },
    run: (input, { journal }) => ({
      ...parkNote(journal(), input),
      message: "It is in the inbox. Carry on.",
    }),
  }),
  defineMissionTool({
    name: "hai_set_focus",
    description: `Put the focus on a lane of work, opening it if it is new. At most ${MAX_LANES} are active.`,
    effect: "changes",
    input: { focus_id: z.string(), project_path: z.string().optional(), label: z.string().optional() },
    run: (input, { journal, environment }) => setFocus(journal(), input, environment),
  }),
  defineMissionTool({
    name: "hai_drop_focus",
    description: "End a lane of work, which makes room for another. Any lane that is left gets the focus.",
    effect: "changes",
    input: { focus_id: z.string() },
    run: ({ focus_id }, { journal }) => dropFocus(journal(), focus_id),
  }),
  defineMissionTool({
    name: "hai_intake",
    description: "Capture a raw thought for hai_distill. It is never changed, and gives no right to act.",
    effect: "records",
    input: { raw: z.string() },
    run: ({ raw }, { journal }) => ({
      ...captureIntake(journal(), raw),
      message: "It is captured, and nothing follows from it until hai_distill.",
    }),
  }),
  defineMissionTool({
    name: "hai_distill",
    description:
      "Reduce an intake to one decision and one next step, of one line each. Each entry of parklist goes to the inbox.",
    effect: "records",
    input: { intake_id: z.string(), decision: z.string(), next_step: z.string(), parklist: texts.optional() },
    run: (input, { journal }) => ({
      ...distillIntake(journal(), input),
      message: "The decision and its next step are recorded. The rest is in the inbox.",
    }),
  }),
  defineMissionTool({
    name: "hai_read_inbox",
    description: "List inbox notes, parked items and intakes, newest first. None of them is a task.",
    effect: "read",
    input: {
      kind: z.enum(INBOX_KINDS).optional(),
      limit: z.int().min(1).max(100).optional().describe("20 by default"),
      offset: z.int().min(0).optional(),
      max_chars: z.int().min(1).max(20_000).optional().describe("For each text. 1000 by default"),
    },
    run: (input, { journal }) => ({ ...readInbox(journal(), input), untrusted: UNTRUSTED }),
  }),
  defineMissionTool({
    name: "hai_stop",
    description:
      "End the day: record the owner's answers and revoke every lease. The mission stays active, and nothing is planned.",
    effect: "changes",
    input: {
      day: z.string(),
      loop_closed: z.boolean().describe("Whether the day's work came to an end"),
      clearer: z.string().describe("What is clearer now"),
      agency_gained: z.string().describe("What the owner can do now that they could not before"),
      manual_practice: texts.optional().describe("What the owner did by hand"),
    },
    run: (input, { journal }) => ({
      ...stopDay(journal(), input),
      message: "The day has ended, and every lease with it. Start nothing new.",
    }),
  }),
];
