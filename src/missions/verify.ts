// Finds damage and careless edits. Whoever can write the journal can also rewrite every hash in it.

import { type JsonObject, parseObject, stringAt } from "../base/text/json.ts";
import type { Journal } from "../store/journal.ts";
import {
  allContractRows,
  allMissionBodies,
  contractHash,
  type ContractRow,
} from "../store/missions/contracts.ts";
import { allEventRows, type ChainHead, chainHeads, type MissionEventRow } from "../store/missions/events.ts";
import { fingerprint } from "../store/missions/hai_format.ts";

interface Flaw {
  readonly kind:
    | "event_altered"
    | "chain_broken"
    | "chain_truncated"
    | "contract_altered"
    | "contract_missing";
  /** The id of the event or mission. */
  readonly subject: string;
  readonly message: string;
}

export interface Verification {
  readonly events: number;
  readonly contracts: number;
  readonly problems: readonly Flaw[];
}

type ParsedEvent = Omit<MissionEventRow, "body"> & { readonly body: JsonObject };

function* chainProblems(events: ParsedEvent[], head: ChainHead | undefined): Generator<Flaw> {
  let last: ParsedEvent | undefined;
  for (const event of events) {
    const { id, seq, body } = event;
    const { event_hash, ...hashed } = body;
    if (event_hash !== fingerprint(hashed) || body.event_id !== id || body.seq !== seq) {
      yield { kind: "event_altered", subject: id, message: `event ${seq}, ${id}, does not match its hash` };
    } else if (
      seq !== (last?.seq ?? 0) + 1 || (body.prev_event_id ?? null) !== (last?.id ?? null) ||
      (body.prev_hash ?? null) !== (last?.body.event_hash ?? null)
    ) {
      const message = `event ${seq}, ${id}, follows an event that is missing or was rewritten`;
      yield { kind: "chain_broken", subject: id, message };
    }
    last = event;
  }
  if (head && head.hash !== last?.body.event_hash) {
    const message =
      `a chain should end with event ${head.seq}, ${head.id}, which is missing or was rewritten`;
    yield { kind: "chain_truncated", subject: head.id, message };
  }
}

function* eventProblems(journal: Journal, events: ParsedEvent[]): Generator<Flaw> {
  const heads = chainHeads(journal);
  const chains = Map.groupBy(events, ({ chain }) => chain);
  for (const chain of new Set([...chains.keys(), ...heads.keys()])) {
    yield* chainProblems(chains.get(chain) ?? [], heads.get(chain));
  }
  const last = chains.get("")?.at(-1);
  if (last && !heads.has("")) {
    const message = "the record of where hail's chain ends is missing";
    yield { kind: "chain_truncated", subject: last.id, message };
  }
}

function* contractProblems(contracts: ContractRow[], events: ParsedEvent[]): Generator<Flaw> {
  // The hashes in the events reveal a contract that was rewritten together with its own hash.
  const mentions = Map.groupBy(
    events.filter(({ body }) => body.contract_hash !== undefined),
    ({ body }) => `${body.mission_id} ${body.new_version ?? body.contract_version}`,
  );
  for (const { mission, version, body } of contracts) {
    const contract = parseObject(body) ?? {};
    const records = [contract, ...(mentions.get(`${mission} ${version}`) ?? []).map((event) => event.body)];
    const hash = contractHash(contract);
    if (records.some((record) => record.contract_hash !== hash)) {
      const message = `version ${version} of the contract of ${mission} does not match its hash`;
      yield { kind: "contract_altered", subject: mission, message };
    }
  }
}

/** `records` are the missions and the events, any of which may name a version. */
function* missingContracts(contracts: ContractRow[], records: (JsonObject | undefined)[]): Generator<Flaw> {
  const latest = new Map<string, number>();
  for (const record of records) {
    const id = stringAt(record, "mission_id");
    const version = record?.current_version ?? record?.new_version ?? record?.contract_version;
    if (id && typeof version === "number") latest.set(id, Math.max(version, latest.get(id) ?? 0));
  }
  const byMission = Map.groupBy(contracts, ({ mission }) => mission);
  for (const [mission, versions] of latest) {
    const kept = byMission.get(mission)?.length ?? 0;
    if (kept >= versions) continue;
    const message = `the contract of ${mission} had ${versions} versions, of which ${kept} remain`;
    yield { kind: "contract_missing", subject: mission, message };
  }
}

/** Checks hail's own audit chain, each imported one, and every version of every contract. */
export function verifyMissions(journal: Journal): Verification {
  // Under the lock, so that an event written meanwhile does not look like a lost one.
  return journal.transaction(() => {
    const events = allEventRows(journal).map((row) => ({ ...row, body: parseObject(row.body) ?? {} }));
    const contracts = allContractRows(journal);
    const records = [...allMissionBodies(journal).map(parseObject), ...events.map(({ body }) => body)];
    const problems = [
      ...eventProblems(journal, events),
      ...contractProblems(contracts, events),
      ...missingContracts(contracts, records),
    ];
    return { events: events.length, contracts: contracts.length, problems };
  });
}
