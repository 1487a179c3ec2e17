import { EXIT_CODES } from "../../base/errors.ts";
import { counted } from "../../base/text/amounts.ts";
import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { when } from "../../missions/status_lines.ts";
import { verifyMissions } from "../../missions/verify.ts";
import { latestEvents } from "../../store/missions/events.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { LISTING_FLAGS, show } from "./output.ts";

/** What tells most about an event, in the order in which it is shown. */
const TELLING = ["action", "agent", "classification", "drift", "outcome_summary", "reason"];

function eventLine(event: JsonObject): string {
  const subject = event.session_id ?? event.challenge_id ?? event.mission_id;
  const facts = [subject, ...TELLING.map((key) => event[key])].map((fact) =>
    excerpt(String(fact ?? ""), 120)
  );
  return [when(String(event.at)), event.event_type, ...facts].filter(Boolean).join("  ");
}

export const logCommand = defineCommand({
  synopsis: "log",
  brief: "Show the latest events of the audit chain",
  access: "read",
  needs: "files",
  flags: LISTING_FLAGS,
  run(cli, flags) {
    const events = latestEvents(cli.journal(), flags.limit ?? 20);
    for (const event of events) show(cli, flags, event, eventLine(event));
    if (events.length === 0 && !flags.json) {
      cli.terminal.remark("no events yet. See: hail mission open --help");
    }
  },
});

export const verifyCommand = defineCommand({
  synopsis: "verify",
  brief: "Check the audit chain and the contracts' hashes",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  run(cli, flags) {
    const found = verifyMissions(cli.journal());
    const { events, contracts, problems } = found;
    const verdict = problems.length === 0 ? "all intact" : counted(problems.length, "problem");
    const summary = `${counted(events, "event")} and ${counted(contracts, "contract")}: ${verdict}`;
    show(
      cli,
      flags,
      { ok: problems.length === 0, ...found },
      [...problems.map(({ message }) => message), summary].join("\n"),
    );
    return problems.length === 0 ? 0 : EXIT_CODES.other;
  },
});
