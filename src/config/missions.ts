import { absolutePath, type Environment } from "./environment.ts";
import { duration, oneOf, readClosedTable, yesOrNo } from "./fields.ts";

export const GATE_MODES = ["nonce", "question", "presence", "ack_legacy"] as const;
export type GateMode = typeof GATE_MODES[number];

export interface MissionSettings {
  /** Wins over `HAI_OWNER_GATE`, which whoever starts the server can set. */
  readonly gate?: GateMode;
  readonly gatesOpening: boolean;
  readonly checkSeconds: number;
}

/** Whoever has these can read the owner's codes. */
export const OWNER_SECRET_VARIABLES = ["HAI_OWNER_NTFY_TOPIC", "HAI_OWNER_NTFY_TOKEN"];

/** Where the owner's codes are written. */
export function ownerFolder(environment: Environment): string {
  return absolutePath(environment.variables.HAI_OWNER_HOME?.trim() || "~/.hai-owner", environment);
}

const FIELDS = { gate: oneOf(...GATE_MODES), gate_open: yesOrNo, check_timeout: duration };

export function readMissionSettings(table: unknown): MissionSettings {
  const { gate, gate_open = false, check_timeout = 600 } = readClosedTable(table, FIELDS, ["missions"]);
  return { gate, gatesOpening: gate_open, checkSeconds: check_timeout };
}
