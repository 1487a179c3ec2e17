// The formats that users may have stored. Their steps are never edited: a change is a step of the next format.

import type { ProcessLocks } from "./process_locks.ts";

/** What an upgrade needs of the journal, which cannot be used otherwise until the upgrade is done. */
export interface OldJournal {
  readonly home: string;
  readonly path: string;
  readonly locks: ProcessLocks;
  get<Row>(sql: string): Row | undefined;
  all<Row>(sql: string): Row[];
  run(sql: string, ...parameters: (string | number | null)[]): unknown;
  execute(sql: string): void;
  transaction(work: () => void): void;
}

/** One change to the schema, with the rows that it carries over. */
export interface Step {
  readonly name: string;
  readonly sql: string;
  /** For what the journal of format `from` kept beside it. */
  carryFiles?(journal: OldJournal, from: number): void;
}

/** From an empty file, or from hail-agent's. Both have `user_version` 0. */
export const FORMAT_7: readonly Step[] = [
  {
    name: "messages, calls and tasks",
    sql: `
  -- hail-agent's tables, which a journal of version 0 may already have.
  CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, ts REAL NOT NULL, thread TEXT NOT NULL, hop INTEGER NOT NULL,
    sender TEXT NOT NULL, recipient TEXT NOT NULL, kind TEXT NOT NULL, mode TEXT NOT NULL, text TEXT NOT NULL
  );
  CREATE INDEX IF NOT EXISTS messages_thread ON messages (thread);
  CREATE TABLE IF NOT EXISTS threads (
    thread TEXT PRIMARY KEY, created REAL NOT NULL, title TEXT NOT NULL DEFAULT '',
    stopped INTEGER NOT NULL DEFAULT 0, topic_id INTEGER
  );
  CREATE TABLE IF NOT EXISTS tasks (
    id TEXT PRIMARY KEY, created REAL NOT NULL, updated REAL NOT NULL, status TEXT NOT NULL,
    request TEXT NOT NULL, result TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT ''
  );
  CREATE TABLE IF NOT EXISTS task_refs (ref TEXT PRIMARY KEY, task TEXT NOT NULL, digest TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS inbox_seen (
    agent TEXT NOT NULL, item TEXT NOT NULL, ts REAL NOT NULL, PRIMARY KEY (agent, item)
  );

  -- The budgets count asks under the write lock, so they must not scan.
  CREATE INDEX asks_by_time ON messages (ts) WHERE kind = 'ask';
  CREATE INDEX asks_by_recipient ON messages (recipient, ts) WHERE kind = 'ask';

  -- One row for each ask or refusal.
  CREATE TABLE calls (
    ask INTEGER PRIMARY KEY,          -- its message
    parent INTEGER,                   -- the ask that its sender was working on
    outcome INTEGER,                  -- the reply or error that ended it
    task TEXT,
    owner TEXT,                       -- the process that runs it, until it has ended
    stopping INTEGER NOT NULL DEFAULT 0,
    partial TEXT NOT NULL DEFAULT ''  -- the reply so far, masked
  );
  CREATE INDEX open_calls ON calls (owner) WHERE owner IS NOT NULL;
  CREATE INDEX calls_by_task ON calls (task) WHERE task IS NOT NULL;

  -- One row for each task that hail made. hail-agent's own tasks have none.
  CREATE TABLE task_runs (
    task TEXT PRIMARY KEY,
    kind TEXT NOT NULL,               -- 'sent' to a worker, or an 'ask' or 'council' that runs in a server
    caller TEXT NOT NULL,             -- who collects the result
    owner TEXT,                       -- the process that answers for it, until it has ended
    has_worker INTEGER NOT NULL DEFAULT 0,
    cancelling INTEGER NOT NULL DEFAULT 0,
    failure TEXT                      -- the kind of error that ended it
  );
  CREATE INDEX active_tasks ON tasks (status) WHERE status IN ('submitted', 'working');
  CREATE INDEX refs_by_task ON task_refs (task);

  -- The stopped threads that an agent stopped. Any other counts as stopped by the person.
  CREATE TABLE agent_stops (thread TEXT PRIMARY KEY);
  `,
  },
  {
    name: "usage and conversations",
    sql: `
  -- What a call used. NULL is unknown.
  ALTER TABLE calls ADD COLUMN seconds REAL;
  ALTER TABLE calls ADD COLUMN input_tokens INTEGER;
  ALTER TABLE calls ADD COLUMN output_tokens INTEGER;
  ALTER TABLE calls ADD COLUMN cost REAL; -- US dollars

  -- The programs' own sessions that no call is using, with what each has used so far.
  CREATE TABLE sessions (
    thread TEXT NOT NULL, agent TEXT NOT NULL, mode TEXT NOT NULL, setup TEXT NOT NULL,
    id TEXT NOT NULL, ask INTEGER NOT NULL, input_tokens INTEGER, output_tokens INTEGER, cost REAL,
    PRIMARY KEY (thread, agent, mode, setup)
  );
  `,
  },
  {
    name: "questions",
    sql: `
  -- Questions and notices for the person.
  CREATE TABLE questions (
    id TEXT PRIMARY KEY, thread TEXT NOT NULL, hop INTEGER NOT NULL, sender TEXT NOT NULL,
    request TEXT NOT NULL,            -- JSON, masked
    created REAL NOT NULL, delivered REAL, deadline REAL,
    owner TEXT,                       -- the process that waits for it
    lease REAL,                       -- or until when one on another machine is taken to
    outcome TEXT,                     -- JSON, masked
    ended REAL
  );
  CREATE INDEX questions_by_end ON questions (ended);

  CREATE TABLE deliveries (
    question TEXT NOT NULL, transport TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'queued',
    sends_done INTEGER NOT NULL DEFAULT 0, failing_since REAL, problem TEXT,
    PRIMARY KEY (question, transport)
  );
  CREATE INDEX queued_deliveries ON deliveries (transport) WHERE state = 'queued';

  -- The messages that a messenger holds for a question.
  CREATE TABLE posts (
    transport TEXT NOT NULL, chat TEXT NOT NULL, message TEXT NOT NULL, question TEXT NOT NULL,
    has_controls INTEGER NOT NULL, ts REAL NOT NULL,
    PRIMARY KEY (transport, chat, message)
  );
  CREATE INDEX posts_by_question ON posts (question);
  CREATE INDEX posts_with_controls ON posts (transport) WHERE has_controls;

  -- What the Telegram mirror has yet to post: a message of the journal, or else a text of its own.
  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, thread TEXT NOT NULL, heading TEXT NOT NULL, message INTEGER, text TEXT,
    sends_done INTEGER NOT NULL DEFAULT 0
  );
  ALTER TABLE calls ADD COLUMN is_mirrored INTEGER NOT NULL DEFAULT 0;
  `,
  },
  {
    name: "approvals and the audit",
    sql: `
  -- Requests that need the person's approval. What they say is in a file, until they end.
  CREATE TABLE approvals (
    id TEXT PRIMARY KEY, created REAL NOT NULL, expires REAL NOT NULL, sender TEXT NOT NULL,
    subject TEXT NOT NULL,            -- JSON, as in audit
    status TEXT NOT NULL,             -- awaiting, approved, used, rejected or expired
    waiter TEXT,                      -- the process that will run it once it is approved
    problem TEXT,                     -- why the last one gave up
    ask INTEGER                       -- the call that used it
  );
  CREATE INDEX open_approvals ON approvals (expires) WHERE status IN ('awaiting', 'approved');

  -- Never pruned, and so without content.
  CREATE TABLE audit (
    id INTEGER PRIMARY KEY, ts REAL NOT NULL, event TEXT NOT NULL, actor TEXT NOT NULL, via TEXT NOT NULL,
    subject TEXT NOT NULL,            -- JSON: names, ids and hashes
    ask INTEGER, task TEXT
  );
  ALTER TABLE calls ADD COLUMN audit INTEGER; -- the entry of its start
  `,
  },
  {
    name: "live sessions and devices",
    sql: `
  -- Agents that the person runs in a terminal.
  CREATE TABLE live_sessions (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, dir TEXT NOT NULL, thread TEXT NOT NULL,
    state TEXT NOT NULL, is_shared INTEGER NOT NULL, seen REAL NOT NULL,
    conversation TEXT NOT NULL,
    cursor INTEGER NOT NULL           -- up to here, nothing of the conversation is missing
  );
  CREATE TABLE live_entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, ts REAL NOT NULL, role TEXT NOT NULL,
    text TEXT NOT NULL,               -- masked
    ending TEXT,
    key TEXT,                         -- its place in the conversation, so that it is stored once
    UNIQUE (session, key)
  );
  CREATE INDEX entries_by_session ON live_entries (session, seq);

  -- The browsers that may open the page.
  CREATE TABLE devices (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, secret_sha256 TEXT NOT NULL UNIQUE, paired REAL NOT NULL, seen REAL NOT NULL
  );
  CREATE TABLE pairing_codes (sha256 TEXT PRIMARY KEY, expires REAL NOT NULL);
  `,
  },
  {
    name: "missions",
    sql: `
  -- Missions are never pruned.
  CREATE TABLE mission_events (
    id TEXT PRIMARY KEY, seq INTEGER NOT NULL,
    chain TEXT NOT NULL DEFAULT '',   -- for an imported event, the id of its chain's first
    body TEXT NOT NULL                -- JSON
  );
  CREATE INDEX events_by_chain ON mission_events (chain, seq);
  ALTER TABLE calls ADD COLUMN lease TEXT;
  ALTER TABLE calls ADD COLUMN drift TEXT;    -- JSON
  ALTER TABLE calls ADD COLUMN is_checking INTEGER NOT NULL DEFAULT 0; -- until then, drift is what a kill leaves
  CREATE INDEX unfinished_checks ON calls (ask) WHERE is_checking;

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
  `,
  },
  {
    name: "the lists of threads",
    sql: `
  -- What the keyboard screen lists threads by. Each number is a message's id. Triggers keep both tables, since
  -- hail-agent knows nothing of them. Its SQLite may be as old as 3.24, and must still parse these.
  CREATE TABLE thread_activity (
    thread TEXT PRIMARY KEY, last INTEGER NOT NULL,
    unread INTEGER                    -- the first from an agent since the person saw the thread
  ) WITHOUT ROWID;
  CREATE TABLE thread_members (
    thread TEXT NOT NULL, name TEXT NOT NULL, last INTEGER NOT NULL, PRIMARY KEY (thread, name)
  ) WITHOUT ROWID;
  INSERT INTO thread_activity (thread, last) SELECT thread, max(id) FROM messages GROUP BY thread;
  INSERT INTO thread_members SELECT thread, name, last
    FROM (SELECT thread, sender AS name FROM messages UNION SELECT thread, recipient FROM messages)
    JOIN thread_activity USING (thread) WHERE name NOT IN ('user', 'human', '');
  CREATE INDEX threads_by_activity ON thread_activity (last);
  CREATE INDEX unread_threads ON thread_activity (last) WHERE unread IS NOT NULL;
  CREATE INDEX threads_by_member ON thread_members (name, last);
  CREATE INDEX stopped_threads ON threads (thread) WHERE stopped;

  CREATE TRIGGER note_activity AFTER INSERT ON messages BEGIN
    INSERT INTO thread_activity
      VALUES (new.thread, new.id, CASE WHEN new.sender NOT IN ('user', 'human') THEN new.id END)
      ON CONFLICT (thread) DO UPDATE SET last = new.id, unread = coalesce(unread, excluded.unread);
    UPDATE thread_members SET last = new.id WHERE thread = new.thread;
    INSERT INTO thread_members SELECT new.thread, name, new.id
      FROM (SELECT new.sender AS name UNION ALL SELECT new.recipient)
      WHERE name NOT IN ('user', 'human', '') ON CONFLICT DO NOTHING;
  END;
  CREATE TRIGGER forget_activity AFTER DELETE ON messages
  WHEN NOT EXISTS (SELECT 1 FROM messages WHERE thread = old.thread) BEGIN
    DELETE FROM thread_activity WHERE thread = old.thread;
    DELETE FROM thread_members WHERE thread = old.thread;
  END;
  `,
  },
];

export const FORMAT_8: readonly Step[] = [
  {
    name: "follow-ups and the proof of silence",
    sql: `
  -- Where and how a call ran, for its follow-ups. Each is NULL for a call of an earlier format.
  ALTER TABLE calls ADD COLUMN host TEXT;           -- NULL for this machine
  ALTER TABLE calls ADD COLUMN folder TEXT;         -- NULL where the far side or a live session chose it
  ALTER TABLE calls ADD COLUMN project TEXT;        -- that of its caller
  ALTER TABLE calls ADD COLUMN folder_project TEXT; -- that of its folder, on this machine
  ALTER TABLE calls ADD COLUMN choices TEXT;        -- JSON: the options, time limit and permissions that were asked for
  ALTER TABLE calls ADD COLUMN context TEXT;        -- JSON: the names, sizes and hashes of the texts in context/
  ALTER TABLE calls ADD COLUMN runs_in TEXT;        -- 'child', 'command' or 'gateway'
  ALTER TABLE calls ADD COLUMN waited REAL;         -- seconds in the queue, once it has left that
  ALTER TABLE calls ADD COLUMN ending TEXT;         -- 'completed', 'failed', 'not_started' or 'cancelled'
  ALTER TABLE sessions ADD COLUMN seen INTEGER;     -- the journal's last message when the session was last prompted

  -- The proof that a silence is real. An uptime is the machine's, in seconds, which no step of the clock moves.
  ALTER TABLE questions ADD COLUMN booted REAL;     -- the time at which the uptime was 0, by the clock of delivered
  ALTER TABLE questions ADD COLUMN overdue INTEGER; -- the uptime at which it began to wait for the proof
  ALTER TABLE deliveries ADD COLUMN heard INTEGER;  -- every answer from before this uptime has been taken
  ALTER TABLE deliveries ADD COLUMN pages TEXT NOT NULL DEFAULT '{}'; -- JSON: the last word of each page that showed it
  `,
  },
];
