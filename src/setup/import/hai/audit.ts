import * as z from "zod";
import { canonicalJson } from "../../../missions/canonical_json.ts";
import { saveChainHead } from "../../../missions/events.ts";
import { CHANGED, type Transfer } from "./transfer.ts";

const HEAD = z.looseObject({ event_id: z.string(), event_hash: z.string(), seq: z.int().positive() });
const EVENT = HEAD.extend({ event_type: z.string(), at: z.string() });

/** The events go in as they are, as a chain of their own, so that their hashes still hold. */
export function bringAudit(transfer: Transfer): void {
  const { home, journal } = transfer;
  const [head] = home.take(/^audit\/HEAD\.json$/, HEAD);
  const files = home.takeRecords(/^audit\/([^/]+)\.json$/, "event_id", EVENT)
    .sort((a, b) => a.content.seq - b.content.seq);
  const stored = files.map(({ content }) =>
    journal.get<{ chain: string; body: string }>(
      "SELECT chain, body FROM mission_events WHERE id = ?",
      content.event_id,
    )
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
      home.leaveOut(name, CHANGED);
    }
  });
  // HEAD.json shows a chain that was cut short. A copy of the home that is older must not move it back.
  const last = [head?.content, files.at(-1)?.content].flatMap((event) => event ? [event] : [])
    .sort((a, b) => b.seq - a.seq)[0];
  const known = journal.get<{ seq: number }>("SELECT seq FROM mission_chain_heads WHERE chain = ?", chain);
  if (chain === "") {
    if (head) home.leaveOut(head.name, "none of the events before it could be read");
  } else if (last && last.seq > (known?.seq ?? 0)) {
    saveChainHead(journal, chain, { seq: last.seq, id: last.event_id, hash: last.event_hash });
  }
}
