import { count, oneOf, readClosedTable, yesOrNo } from "./fields.ts";

export const GATE_MODES = ["nonce", "question", "presence", "ack_legacy"] as const;
export type GateMode = typeof GATE_MODES[number];

export interface MissionSettings {
  /** Wins over `HAI_OWNER_GATE`, which whoever starts the server can set. */
  readonly gate?: GateMode;
  readonly gatesOpening: boolean;
  readonly checkSeconds: number;
}

const FIELDS = { gate: oneOf(...GATE_MODES), gate_open: yesOrNo, check_timeout: count };

export function readMissionSettings(table: unknown): MissionSettings {
  const { gate, gate_open = false, check_timeout = 600 } = readClosedTable(table, FIELDS, ["missions"]);
  return { gate, gatesOpening: gate_open, checkSeconds: check_timeout };
}
