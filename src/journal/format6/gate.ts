export const GATE_TABLES = `
  -- Each time that the owner was asked to approve a change.
  CREATE TABLE owner_challenges (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,             -- JSON, as HAI-MCP has it. Of a code, only a salted hash
    issuer TEXT,                      -- the process that is still reaching the owner
    code_folder TEXT,                 -- where its code's file is, until that has been removed
    question TEXT,
    problem TEXT                      -- why the question could not be asked
  );
  CREATE INDEX challenges_by_status ON owner_challenges (record ->> 'status');
  CREATE INDEX challenges_by_expiry ON owner_challenges (record ->> 'expires_ts');
  CREATE INDEX challenges_with_files ON owner_challenges (id) WHERE code_folder IS NOT NULL;
`;
