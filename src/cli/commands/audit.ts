import { counted } from "../../base/text/amounts.ts";
import { localTime, utcTime } from "../../base/text/times.ts";
import { type AuditEntry, readAudit } from "../../store/audit.ts";
import { defineCommand, flag, JSON_FLAG } from "../command.ts";
import { jsonLine } from "../terminal.ts";

function entryJson({ ts, event, actor, via, subject, ask, task }: AuditEntry): string {
  return jsonLine({ time: utcTime(ts), event, by: actor, via: via || undefined, ...subject, ask, task });
}

function entryLine({ ts, event, actor, via, subject, task }: AuditEntry): string {
  const line = (what: string, ...details: string[]): string =>
    [localTime(ts), event.padEnd(9), what, `by ${actor}${via && ` via ${via}`}`, ...details].join("  ");
  if ("keys" in subject) return line(`hail ${subject.command}`, subject.keys.join(" "));
  if ("days" in subject) {
    return line(`${counted(subject.messages, "message")} older than ${counted(subject.days, "day")}`);
  }
  const { agent, mode, yolo, permissions, thread, approval, message_sha256 } = subject;
  return line(
    [agent, mode, yolo && "yolo", permissions].filter(Boolean).join(" "),
    [thread, approval, task].filter(Boolean).join(" "),
    `sha256:${message_sha256.slice(0, 12)}`,
  );
}

export const auditCommand = defineCommand({
  synopsis: "audit",
  brief: "List what was prepared, decided, run and cancelled, and by whom",
  access: "read",
  needs: "files",
  flags: { limit: flag.limit("Only the latest n entries"), json: JSON_FLAG },
  run({ journal, terminal }, { json, limit }) {
    const entries = readAudit(journal(), limit);
    if (entries.length === 0 && !json) return terminal.remark("nothing has been prepared or run yet.");
    for (const entry of entries) {
      if (terminal.isOutputClosed) return;
      terminal.print(json ? entryJson(entry) : entryLine(entry));
    }
  },
});
