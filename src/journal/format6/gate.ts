export const GATE_TABLES = "";
