import * as z from "zod";
import { canonicalJson } from "../../missions/canonical_json.ts";
import type { Transfer } from "./transfer.ts";

const HEAD = z.looseObject({ event_id: z.string(), event_hash: z.string() });
const EVENT = HEAD.extend({ seq: z.int().positive(), event_type: z.string(), at: z.string() });

/** The events go in as they are, as a chain of their own, so that their hashes still hold. */
export function bringAudit(transfer: Transfer): void {
  const { home, journal } = transfer;
  const [head] = home.take(/^audit\/HEAD\.json$/, HEAD);
  const files = home.takeRecords(/^audit\/([^/]+)\.json$/, "event_id", EVENT)
    .sort((a, b) => a.content.seq - b.content.seq);
  const stored = files.map(({ content }) =>
    journal.get<{ chain: string; body: string }>("SELECT chain, body FROM mission_events WHERE id = ?", content.event_id)
  );
  // Never hail's own chain, whose name is "".
  const chain = stored.find((row) => row?.chain)?.chain ?? files[0]?.content.event_id ?? "";
  files.forEach(({ name, content }, i) => {
    const body = canonicalJson(content);
    if (!stored[i]) {
      const sql = "INSERT INTO mission_events (id, seq, chain, body) VALUES (?, ?, ?, ?)";
      journal.run(sql, content.event_id, content.seq, chain, body);
      transfer.count("audit event");
    } else if (stored[i].body !== body) {
      home.leaveOut(name, "it has changed since it was imported, and hail keeps the first version");
    }
  });
  if (!head) return;
  if (files.some(({ content }) => content.event_hash === head.content.event_hash)) transfer.keep(head.name, head.content);
  else home.leaveOut(head.name, "the last event, which it names, is missing");
}
