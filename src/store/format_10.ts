import type { Step } from "./schema.ts";

export const FORMAT_10: readonly Step[] = [
  {
    name: "live sessions of any program",
    sql: `
  ALTER TABLE live_sessions ADD COLUMN program TEXT NOT NULL DEFAULT 'pi';
  ALTER TABLE live_sessions ADD COLUMN title TEXT NOT NULL DEFAULT ''; -- masked. Empty until it is shared
  ALTER TABLE live_sessions ADD COLUMN started REAL;                   -- NULL where that was not recorded
  `,
  },
];
