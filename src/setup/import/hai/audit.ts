import * as z from "zod";
import { chainHeads, findEventRow, saveChainHead, saveEventRow } from "../../../store/missions/events.ts";
import { canonicalJson } from "../../../store/missions/hai_format.ts";
import { recordImport } from "../../../store/missions/imports.ts";
import { CHANGED, type ImportRun } from "./old_home.ts";

const HEAD = z.looseObject({ event_id: z.string(), event_hash: z.string(), seq: z.int().positive() });
const EVENT = HEAD.extend({ event_type: z.string(), at: z.string() });

/** The events go in as they are, as a chain of their own, so that their hashes still hold. */
export function importAudit(run: ImportRun): void {
  const { home, journal } = run;
  const [head] = home.take(/^audit\/HEAD\.json$/, HEAD);
  const files = home.takeRecords(/^audit\/([^/]+)\.json$/, "event_id", EVENT)
    .sort((a, b) => a.content.seq - b.content.seq);
  const stored = files.map(({ content }) => findEventRow(journal, content.event_id));
  // Never hail's own chain, whose name is "".
  const chain = stored.find((row) => row?.chain)?.chain ?? files[0]?.content.event_id ?? "";
  files.forEach(({ name, content }, i) => {
    const body = canonicalJson(content);
    if (!stored[i]) {
      saveEventRow(journal, { id: content.event_id, seq: content.seq, chain, body });
      run.count("audit event");
    } else if (stored[i].body !== body) {
      home.leaveOut(name, CHANGED);
    }
  });
  // HEAD.json shows a chain that was cut short. A copy of the home that is older must not move it back.
  const last = [head?.content, files.at(-1)?.content].flatMap((event) => event ? [event] : [])
    .sort((a, b) => b.seq - a.seq)[0];
  const known = chainHeads(journal).get(chain);
  if (chain === "") {
    if (head) home.leaveOut(head.name, "none of the events before it could be read");
  } else if (last && last.seq > (known?.seq ?? 0)) {
    saveChainHead(journal, chain, { seq: last.seq, id: last.event_id, hash: last.event_hash });
  }
}

const CHALLENGE = z.looseObject({
  challenge_id: z.string(),
  delivery: z.looseObject({}).nullish(),
});

/** Kept for the record only: the gate never reads imported challenges, and their salts and hashes are dropped. */
export function importOwnerRecords(run: ImportRun): void {
  const { home, journal } = run;
  const challenges = home.takeRecords(/^owner\/challenges\/([^/]+)\.json$/, "challenge_id", CHALLENGE);
  for (const { name, content } of challenges) {
    const { salt: _salt, code_hash: _hash, delivery, ...challenge } = content;
    // An ntfy topic is a secret, and an error may quote the address that holds it.
    const { channel, path, http_status } = delivery ?? {};
    const record = { ...challenge, delivery: { channel, path, http_status } };
    run.count("owner challenge", recordImport(journal, name, record));
  }
  for (const { name, content } of home.take(/^OWNER_CONTRACT\.json$/, z.looseObject({}))) {
    run.count("owner contract", recordImport(journal, name, content));
  }
}
