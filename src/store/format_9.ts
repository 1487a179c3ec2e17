import type { Step } from "./schema.ts";

export const FORMAT_9: readonly Step[] = [
  {
    name: "waits on another machine",
    sql: `
  ALTER TABLE calls ADD COLUMN asking_since REAL;   -- while its agent waits for the person on another machine
  `,
  },
];
