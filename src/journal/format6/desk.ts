export const DESK_TABLES = `
  -- Lanes, inbox notes, intakes, distillations, stops, checkpoints with their copies, and the skill log.
  CREATE TABLE desk_records (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL, ts REAL NOT NULL,
    body TEXT NOT NULL,               -- JSON; masked, unless it was imported
    UNIQUE (kind, id)
  );
  CREATE INDEX desk_records_by_time ON desk_records (kind, ts);

  -- What was imported from HAI-MCP and has no other place, or must not be taken a second time.
  CREATE TABLE hai_imports (
    name TEXT NOT NULL,               -- its path in HAI_HOME
    body TEXT NOT NULL,               -- JSON, one row for each state that it was seen in
    PRIMARY KEY (name, body)
  );
`;
