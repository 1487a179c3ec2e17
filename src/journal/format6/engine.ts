export const ENGINE_TABLES = `
  -- The last event of each chain, without which a chain cut short would look whole.
  CREATE TABLE mission_chain_heads (chain TEXT PRIMARY KEY, seq INTEGER NOT NULL, id TEXT NOT NULL, hash TEXT NOT NULL);
  -- Each body is a whole record, as JSON.
  CREATE TABLE missions (id TEXT PRIMARY KEY, status TEXT NOT NULL, body TEXT NOT NULL);
  CREATE UNIQUE INDEX one_active_mission ON missions (status) WHERE status = 'active';
  CREATE TABLE mission_contracts (
    mission TEXT NOT NULL, version INTEGER NOT NULL, body TEXT NOT NULL,
    root TEXT,                  -- project_path, resolved when it was given
    check_roots TEXT NOT NULL,  -- JSON: the folders in which the owner allowed this version's checks
    PRIMARY KEY (mission, version)
  );
  CREATE TABLE mission_leases (id TEXT PRIMARY KEY, mission TEXT NOT NULL, status TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX leases_by_mission ON mission_leases (mission, status);
  CREATE TABLE mission_parked_items (id TEXT PRIMARY KEY, mission TEXT NOT NULL, body TEXT NOT NULL);
  CREATE TABLE mission_mounts (
    project TEXT NOT NULL, device TEXT NOT NULL, path TEXT NOT NULL, bound_at TEXT NOT NULL,
    PRIMARY KEY (project, device)
  );
`;
