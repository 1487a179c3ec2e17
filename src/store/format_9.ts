import { statOrNothing } from "../base/files.ts";
import type { Step } from "./schema.ts";

export const FORMAT_9: readonly Step[] = [
  {
    name: "a call's state and outcome",
    sql: `
  ALTER TABLE calls RENAME TO old_calls;
  -- One row for each ask or refusal.
  CREATE TABLE calls (
    ask INTEGER PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    parent INTEGER REFERENCES calls (ask) ON DELETE SET NULL, -- the call that its sender was working on
    task TEXT REFERENCES tasks (id) ON DELETE SET NULL,
    audit INTEGER REFERENCES audit (id),        -- the entry of its start
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'ended')),
    holder TEXT,                                -- the process that runs it, or ran it
    has_started INTEGER NOT NULL DEFAULT 1,     -- 0 in the queue, and for a call that got no further
    waited REAL NOT NULL DEFAULT 0,             -- seconds in the queue
    stopping INTEGER NOT NULL DEFAULT 0,
    asking_since REAL,                          -- while its agent waits for the person on another machine
    partial TEXT NOT NULL DEFAULT '',

    outcome TEXT,                               -- a CallOutcome
    end_message INTEGER REFERENCES messages (id) ON DELETE SET NULL, -- the reply or error that ended it
    reason TEXT NOT NULL DEFAULT '',            -- why it has no whole answer, masked
    partial_reply TEXT NOT NULL DEFAULT '',     -- what its agent had said by then, masked
    seconds REAL, input_tokens INTEGER, output_tokens INTEGER,
    cost REAL,                                  -- US dollars. NULL is unknown, as in the three before it

    host TEXT,                                  -- NULL for this machine
    folder TEXT,                                -- NULL where the far side or a live session chose it
    project TEXT,                               -- that of its caller
    folder_project TEXT,                        -- that of its folder, on this machine
    choices TEXT NOT NULL DEFAULT '{}',         -- JSON: the options, time limit and permissions that were asked for
    context TEXT NOT NULL DEFAULT '[]',         -- JSON: the names, sizes and hashes of its context
    runs_in TEXT NOT NULL DEFAULT 'gateway',    -- or 'child' or 'command'. The default assumes the least
    is_mirrored INTEGER NOT NULL DEFAULT 0,
    lease TEXT,
    drift TEXT,                                 -- JSON
    is_checking INTEGER NOT NULL DEFAULT 0,     -- until the check has ended, drift is what a kill leaves
    CHECK (iif(state = 'ended', outcome IS NOT NULL, outcome IS NULL AND holder IS NOT NULL))
  );

  -- hail-agent linked nothing. An ending belongs to the latest unanswered ask between the same two at the same hop,
  -- as a closing bracket does to an opening one, and a parent is the latest ask to the sender one hop up.
  INSERT INTO old_calls (ask, outcome, parent)
  WITH unlinked AS (
    SELECT id, kind, thread, hop, sender, kind IN ('reply', 'error') AS is_end,
      iif(kind IN ('reply', 'error'), recipient || ' ' || sender, sender || ' ' || recipient) AS pair
    FROM messages WHERE kind IN ('ask', 'refused', 'reply', 'error') AND id NOT IN (SELECT ask FROM old_calls)
      AND id NOT IN (SELECT outcome FROM old_calls WHERE outcome IS NOT NULL)
  ), nested AS (
    SELECT *, is_end + sum((kind = 'ask') - is_end) OVER (PARTITION BY thread, hop, pair ORDER BY id) AS depth
    FROM unlinked
  ), paired AS (
    SELECT *, lead(iif(is_end, id, NULL)) OVER (PARTITION BY thread, hop, pair, depth, kind = 'refused' ORDER BY id) AS next
    FROM nested
  )
  SELECT id, next, iif(hop > 1, (
    SELECT id FROM messages WHERE thread = paired.thread AND id < paired.id AND +kind = 'ask'
      AND +recipient = paired.sender AND hop = paired.hop - 1 ORDER BY id DESC LIMIT 1
  ), NULL) FROM paired WHERE NOT is_end;

  -- Earlier formats kept a cancel and the partial reply only in an error's text. A row whose ask hail-agent has
  -- pruned describes nothing, and is left behind.
  INSERT INTO calls
  SELECT ask, (SELECT ask FROM old_calls JOIN messages ON id = ask WHERE ask = old.parent),
    (SELECT id FROM tasks WHERE id = task), (SELECT id FROM audit WHERE id = old.audit),
    CASE WHEN owner IS NULL THEN 'ended' WHEN is_started THEN 'running' ELSE 'queued' END,
    owner, is_started, coalesce(waited, 0), stopping, NULL, partial,
    CASE
      WHEN owner IS NOT NULL THEN NULL
      WHEN ask_kind = 'refused' THEN 'refused'
      WHEN end_kind = 'reply' THEN 'answered'
      WHEN instr(error, 'the task was cancelled.') = 1 THEN 'cancelled'
      WHEN instr(error, 'thread ' || thread || ' was stopped.') = 1 THEN 'stopped'
      WHEN ending = 'cancelled' THEN 'aborted'
      WHEN ending IN ('failed', 'not_started') THEN ending
      ELSE 'unknown'
    END,
    end_id, iif(split > 0, substr(error, 1, split - 1), error), iif(split > 0, substr(error, split + 20), ''),
    seconds, input_tokens, output_tokens, cost, host, folder, project, folder_project, coalesce(choices, '{}'),
    coalesce(context, '[]'), coalesce(runs_in, 'gateway'), is_mirrored, lease, drift, is_checking
  FROM (
    SELECT old_calls.*, asks.kind AS ask_kind, asks.thread, ends.id AS end_id, ends.kind AS end_kind,
      iif(ends.kind = 'error', ends.text, '') AS error,
      iif(ends.kind = 'error', instr(ends.text, char(10, 10) || 'The reply so far:' || char(10)), 0) AS split,
      asks.kind = 'ask' AND (waited IS NOT NULL OR runs_in IS NULL)
        AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = task AND status = 'submitted') AS is_started
    FROM old_calls JOIN messages AS asks ON asks.id = ask LEFT JOIN messages AS ends ON ends.id = outcome
  ) AS old;
  DROP TABLE old_calls;

  CREATE INDEX open_calls ON calls (holder) WHERE state != 'ended';
  CREATE INDEX running_calls ON calls (holder) WHERE state = 'running';
  CREATE INDEX calls_by_parent ON calls (parent) WHERE parent IS NOT NULL;
  CREATE INDEX calls_by_task ON calls (task) WHERE task IS NOT NULL;
  CREATE INDEX calls_by_end ON calls (end_message) WHERE end_message IS NOT NULL;
  CREATE INDEX unfinished_checks ON calls (ask) WHERE is_checking;
  `,
  },
  {
    name: "one table of tasks",
    sql: `
  -- A task is a public id for one call or several: its fallbacks, or a council. Its holder is that of its last call.
  CREATE TABLE new_tasks (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,                   -- 'sent' to a worker, or an 'ask' or 'council' that runs in a server
    caller TEXT NOT NULL,                 -- who collects the result
    agent TEXT, skill TEXT,               -- as they were asked for
    ref TEXT UNIQUE, digest TEXT,         -- the digest is of the request that the ref stands for
    created REAL NOT NULL, updated REAL NOT NULL,
    has_worker INTEGER NOT NULL DEFAULT 0,
    cancelling INTEGER NOT NULL DEFAULT 0,
    has_ended INTEGER NOT NULL DEFAULT 0,
    failure TEXT,                         -- the kind of error that ended it
    -- NULL where its first call has the same, and filled only for a task without calls.
    thread TEXT, message TEXT,
    -- NULL until it has ended, and then where its last call has the same.
    status TEXT, result TEXT, error TEXT
  );

  -- A ref whose task is gone still refuses another request.
  INSERT INTO tasks (rowid, id, created, updated, status, request, error)
  SELECT -min(rowid), task, 0, 0, 'failed', '{}', 'only its ref was left in the journal.'
  FROM task_refs WHERE task NOT IN (SELECT id FROM tasks) GROUP BY task;

  -- hail-agent's tasks have no row in task_runs, and its workers can no longer record an end.
  INSERT INTO new_tasks
  SELECT id, coalesce(kind, 'sent'), coalesce(caller, json ->> 'sender', 'user'), json ->> 'agent', json ->> 'skill',
    ref, digest, created, updated, coalesce(has_worker, 0), coalesce(cancelling, 0), NOT is_active OR kind IS NULL, failure,
    iif(last_ask IS NULL, json ->> 'thread', NULL), iif(last_ask IS NULL, json ->> 'message', NULL),
    CASE WHEN NOT is_active THEN nullif(status, iif(answer IS NULL, '', 'completed')) WHEN kind IS NULL THEN 'failed' END,
    iif(is_active AND kind IS NOT NULL, NULL, nullif(result, answer)),
    CASE WHEN NOT is_active THEN error WHEN kind IS NULL
      THEN 'hail-agent had not finished it when hail took over the journal. It was not run again.' END
  FROM (
    SELECT *, (SELECT text FROM calls JOIN messages ON messages.id = end_message WHERE ask = last_ask AND outcome = 'answered') AS answer
    FROM (
      SELECT *, rowid AS place, iif(json_valid(request), request, '{}') AS json,
        status IN ('submitted', 'working') AS is_active, (SELECT max(ask) FROM calls WHERE task = id) AS last_ask,
        (SELECT max(ref) FROM task_refs WHERE task = id) AS last_ref
      FROM tasks
    )
  ) LEFT JOIN task_runs ON task_runs.task = id LEFT JOIN task_refs ON ref = last_ref ORDER BY place;

  DROP TABLE tasks;
  DROP TABLE task_runs;
  DROP TABLE task_refs;
  ALTER TABLE new_tasks RENAME TO tasks;
  CREATE INDEX active_tasks ON tasks (kind) WHERE NOT has_ended;
  `,
  },
  {
    name: "events",
    sql: `
  -- What happens in a call or a live session, in order. See base/event.ts.
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    call INTEGER REFERENCES calls (ask) ON DELETE CASCADE,
    session TEXT REFERENCES live_sessions (id) ON DELETE CASCADE,
    ts REAL NOT NULL, kind TEXT NOT NULL,
    text TEXT NOT NULL,                         -- masked
    details TEXT NOT NULL DEFAULT '{}',         -- JSON: the other fields of its kind
    key TEXT,                                   -- its place in a session's conversation, so that it is stored once
    CHECK ((call IS NULL) != (session IS NULL))
  );

  -- An entry whose session was pruned gets one that has ended.
  INSERT INTO live_sessions
  SELECT session, session, '', '', 'ended', 0, max(ts), '', 0 FROM live_entries
  WHERE session NOT IN (SELECT id FROM live_sessions) GROUP BY session;

  -- A tool's entry was "NAME INPUT", or "NAME gave:" or "NAME failed:" with the output on the next lines.
  INSERT INTO events (seq, session, ts, key, kind, text, details)
  SELECT seq, session, ts, key,
    CASE
      WHEN role = 'user' THEN 'prompt'
      WHEN role = 'tool' THEN iif(verb IS NULL, 'tool_start', 'tool_end')
      WHEN ending IS NOT NULL THEN 'ending'
      ELSE iif(role = 'assistant', 'text', 'notice')
    END,
    iif(role = 'tool', substr(rest, coalesce(length(verb) + 2, 1)), text),
    CASE
      WHEN verb IS NOT NULL THEN json_object('tool', tool, 'id', '', 'isOk', json(iif(verb = 'gave:', 'true', 'false')))
      WHEN role = 'tool' THEN json_object('tool', tool, 'id', '')
      WHEN ending IS NOT NULL THEN json_object('isOk', json(iif(ending = 'reply', 'true', 'false')))
      ELSE '{}'
    END
  FROM (
    SELECT *, CASE substr(rest, 1, instr(rest || char(10), char(10)) - 1) WHEN 'gave:' THEN 'gave:' WHEN 'failed:' THEN 'failed:' END AS verb
    FROM (
      SELECT *, substr(text, 1, instr(text || ' ', ' ') - 1) AS tool,
        iif(role = 'tool', substr(text, instr(text || ' ', ' ') + 1), NULL) AS rest
      FROM live_entries
    )
  );
  -- A page that is still open holds a cursor, which may be past the last entry that is left.
  DELETE FROM sqlite_sequence WHERE name = 'events';
  UPDATE sqlite_sequence SET name = 'events' WHERE name = 'live_entries';
  DROP TABLE live_entries;

  INSERT INTO events (call, ts, kind, text)
  SELECT ask, ts, 'text', partial FROM calls JOIN messages ON id = ask WHERE partial != '' ORDER BY ask;
  ALTER TABLE calls DROP COLUMN partial;

  CREATE INDEX events_by_call ON events (call) WHERE call IS NOT NULL;
  CREATE INDEX events_by_session ON events (session) WHERE session IS NOT NULL;
  CREATE UNIQUE INDEX events_by_key ON events (session, key) WHERE key IS NOT NULL;
  `,
  },
  {
    name: "the missions' foreign keys",
    sql: `
  -- A contract or lease whose mission was deleted by hand is kept, under a mission that is closed.
  INSERT INTO missions
    SELECT mission, 'abandoned', json_object(
      'mission_id', mission, 'status', 'abandoned', 'current_version', max(version), 'owner', '',
      'created_at', strftime('%Y-%m-%dT%H:%M:%SZ'), 'abandon_reason', 'its record was missing from the journal'
    )
    FROM (SELECT mission, version FROM mission_contracts UNION SELECT mission, 0 FROM mission_leases)
    WHERE mission NOT IN (SELECT id FROM missions) GROUP BY mission;

  CREATE TABLE new_contracts (
    mission TEXT NOT NULL REFERENCES missions, version INTEGER NOT NULL, body TEXT NOT NULL,
    root TEXT,                        -- project_path, resolved when it was given
    check_roots TEXT NOT NULL,        -- JSON: the folders in which the owner allowed this version's checks
    PRIMARY KEY (mission, version)
  );
  INSERT INTO new_contracts SELECT * FROM mission_contracts ORDER BY rowid;
  DROP TABLE mission_contracts;
  ALTER TABLE new_contracts RENAME TO mission_contracts;

  CREATE TABLE new_leases (
    id TEXT PRIMARY KEY, mission TEXT NOT NULL REFERENCES missions, status TEXT NOT NULL, body TEXT NOT NULL
  );
  INSERT INTO new_leases SELECT * FROM mission_leases ORDER BY rowid;
  DROP TABLE mission_leases;
  ALTER TABLE new_leases RENAME TO mission_leases;
  CREATE INDEX leases_by_mission ON mission_leases (mission, status);
  CREATE INDEX active_leases ON mission_leases (id) WHERE status = 'active';

  -- Parked items and events get no such key, since HAI-MCP's are imported even if their mission cannot be.
  ALTER TABLE desk_records RENAME TO planner_records;
  DROP INDEX desk_records_by_time;
  CREATE INDEX planner_records_by_time ON planner_records (kind, ts);
  `,
  },
  {
    name: "what belongs to a thread",
    sql: `
  DROP TRIGGER note_activity;
  DROP TRIGGER forget_activity;
  INSERT INTO threads (thread, created)
  SELECT thread, coalesce((SELECT ts FROM messages WHERE thread = named.thread ORDER BY id LIMIT 1), unixepoch())
  FROM (SELECT thread FROM thread_activity UNION SELECT thread FROM outbox) AS named
  WHERE thread NOT IN (SELECT thread FROM threads WHERE thread IS NOT NULL);

  ALTER TABLE threads ADD COLUMN is_agents_stop INTEGER NOT NULL DEFAULT 0; -- any other stop is the person's
  UPDATE threads SET is_agents_stop = 1 WHERE stopped AND thread IN (SELECT thread FROM agent_stops);
  DROP TABLE agent_stops;

  -- What the lists of threads go by. Each number is a message's id.
  ALTER TABLE thread_activity RENAME TO old_activity;
  ALTER TABLE thread_members RENAME TO old_members;
  CREATE TABLE thread_activity (
    thread TEXT PRIMARY KEY REFERENCES threads (thread) ON DELETE CASCADE,
    last INTEGER NOT NULL,
    unread INTEGER                    -- the first from an agent since the person saw the thread
  ) WITHOUT ROWID;
  CREATE TABLE thread_members (
    thread TEXT NOT NULL REFERENCES thread_activity (thread) ON DELETE CASCADE,
    name TEXT NOT NULL, last INTEGER NOT NULL, PRIMARY KEY (thread, name)
  ) WITHOUT ROWID;
  INSERT INTO thread_activity SELECT * FROM old_activity;
  INSERT INTO thread_members SELECT * FROM old_members WHERE thread IN (SELECT thread FROM thread_activity);
  DROP TABLE old_activity;
  DROP TABLE old_members;
  CREATE INDEX threads_by_activity ON thread_activity (last);
  CREATE INDEX unread_threads ON thread_activity (last) WHERE unread IS NOT NULL;
  CREATE INDEX threads_by_member ON thread_members (name, last);

  -- The programs' own conversations, with what each has used so far. One whose last ask is gone was due to be pruned.
  CREATE TABLE conversations (
    thread TEXT NOT NULL, agent TEXT NOT NULL, mode TEXT NOT NULL, setup TEXT NOT NULL, id TEXT NOT NULL,
    ask INTEGER NOT NULL REFERENCES calls (ask) ON DELETE CASCADE, -- the last that it was given
    seen INTEGER NOT NULL,            -- the journal's last message by then
    input_tokens INTEGER, output_tokens INTEGER, cost REAL,
    PRIMARY KEY (thread, agent, mode, setup)
  );
  INSERT INTO conversations
  SELECT thread, agent, mode, setup, id, ask, coalesce(seen, ask), input_tokens, output_tokens, cost FROM sessions
  WHERE ask IN (SELECT ask FROM calls);
  DROP TABLE sessions;
  CREATE INDEX conversations_by_ask ON conversations (ask);

  -- What the Telegram mirror has yet to post: a message of the journal, or else a text of its own.
  ALTER TABLE outbox RENAME TO old_outbox;
  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread TEXT NOT NULL REFERENCES threads (thread) ON DELETE CASCADE,
    heading TEXT NOT NULL,
    message INTEGER REFERENCES messages (id) ON DELETE SET NULL,
    text TEXT,
    sends_done INTEGER NOT NULL DEFAULT 0
  );
  INSERT INTO outbox
  SELECT id, thread, heading, (SELECT id FROM messages WHERE id = message), text, sends_done FROM old_outbox;
  DROP TABLE old_outbox;
  CREATE INDEX outbox_by_thread ON outbox (thread);
  CREATE INDEX outbox_by_message ON outbox (message) WHERE message IS NOT NULL;
  `,
  },
  {
    name: "one decision",
    sql: `
  -- All that waits for the person. store/decisions.ts has the kinds, the states and the changes between them.
  CREATE TABLE decisions (
    id TEXT PRIMARY KEY,              -- a-… for an approval, C-… for an owner gate, and otherwise that of its question
    kind TEXT NOT NULL, state TEXT NOT NULL, sender TEXT NOT NULL,
    subject TEXT,                     -- JSON: as in audit, or for an owner gate as HAI-MCP has it
    created REAL NOT NULL,
    expires REAL,                     -- until when it stands without a holder
    closed REAL,                      -- when it reached its last state
    holder TEXT,                      -- the process that waits for it, or is still reaching the owner
    problem TEXT,                     -- why the last holder gave up, or could not ask
    ask INTEGER,                      -- the call that used an approval, which pruning may delete first
    code_folder TEXT,                 -- where the file with an owner's code is, until that has been removed

    -- How it was last put to the person. These are NULL for an approval or an owner gate that has not been.
    question TEXT UNIQUE,             -- 12 hex digits, which buttons and "hail human" name it by
    thread TEXT, hop INTEGER, asker TEXT,
    request TEXT,                     -- JSON, masked
    asked REAL, delivered REAL, deadline REAL,
    booted REAL,                      -- the time at which the uptime was 0, by the clock of delivered
    overdue INTEGER,                  -- the uptime at which it began to wait for the proof of silence
    outcome TEXT,                     -- JSON, masked
    ended REAL
  );
  CREATE INDEX open_decisions ON decisions (created) WHERE closed IS NULL;
  CREATE INDEX gates_by_expiry ON decisions (expires) WHERE kind = 'gate';
  CREATE INDEX gates_with_files ON decisions (id) WHERE code_folder IS NOT NULL;

  INSERT INTO decisions (id, kind, state, sender, subject, created, expires, closed, holder, problem, ask)
    SELECT id, 'approval', status, sender, subject, created, expires,
      iif(status IN ('awaiting', 'approved'), NULL, created), waiter, problem, ask
    FROM approvals;

  -- The owner's answer to a gate's question used to take effect only at the next look.
  INSERT INTO decisions (id, kind, state, sender, subject, created, expires, closed, holder, problem, code_folder,
      question, thread, hop, asker, request, asked, delivered, deadline, booted, overdue, outcome, ended)
    SELECT id, 'gate', state, coalesce(sender, 'agent'),
      json_remove(record, '$.challenge_id', '$.status', '$.created_ts', '$.created_at', '$.expires_ts', '$.expires_at',
        '$.cancelled_ts', '$.cancelled_at', '$.consumed_at', '$.expired_at'),
      record ->> 'created_ts', record ->> 'expires_ts',
      iif(state IN ('awaiting', 'approved'), NULL, coalesce(
        record ->> 'cancelled_ts', unixepoch(record ->> 'consumed_at'), unixepoch(record ->> 'expired_at'), ended, 0
      )),
      issuer, problem, code_folder,
      question_id, thread, hop, sender, request, created, delivered, deadline, booted, overdue, outcome, ended
    FROM (
      SELECT c.*, q.id AS question_id, thread, hop, sender, request, created, delivered, deadline, booted, overdue,
        outcome, ended,
        CASE
          WHEN record ->> 'status' = 'consumed' THEN 'used'
          WHEN record ->> 'status' = 'expired' THEN 'expired'
          WHEN record ->> 'status' = 'cancelled' THEN iif(record ->> 'cancel_reason' = 'denied', 'rejected', 'withdrawn')
          WHEN outcome ->> 'by' IS NULL THEN 'awaiting'
          WHEN outcome ->> 'status' = 'answered' AND outcome ->> 'choice' = 0 THEN 'approved'
          ELSE 'rejected'
        END AS state
      FROM owner_challenges c LEFT JOIN questions q
        ON q.id = c.question AND (q.ended IS NOT NULL OR record ->> 'status' = 'pending')
    );

  -- Nothing says which approval an earlier question was for, so each stays a record of its own.
  INSERT INTO decisions (id, kind, state, sender, created, expires, closed, holder,
      question, thread, hop, asker, request, asked, delivered, deadline, booted, overdue, outcome, ended)
    SELECT id, iif(request ->> 'approveVia' IS NULL, request ->> 'kind', 'permission'),
      CASE
        WHEN ended IS NULL THEN 'awaiting'
        WHEN outcome ->> 'status' = 'canceled' THEN iif(outcome ->> 'by' IS NULL, 'withdrawn', 'rejected')
        WHEN outcome ->> 'status' = 'timeout' THEN 'expired'
        WHEN outcome ->> 'status' = 'answered' AND request ->> 'approveVia' IS NOT NULL THEN 'approved'
        ELSE outcome ->> 'status'
      END,
      sender, created, lease, ended, owner,
      id, thread, hop, sender, request, created, delivered, deadline, booted, overdue, outcome, ended
    FROM questions WHERE id NOT IN (SELECT question FROM decisions WHERE question IS NOT NULL);
  -- A delivery or a post whose question is missing gets an empty one, which has ended and is never sent or settled.
  UPDATE deliveries SET state = 'dropped' WHERE state = 'queued' AND question NOT IN (SELECT id FROM questions);
  UPDATE posts SET has_controls = 0 WHERE question NOT IN (SELECT id FROM questions);
  INSERT INTO decisions (id, kind, state, sender, created, closed, question, thread, hop, asker, request, asked,
      outcome, ended)
    SELECT question, 'question', 'withdrawn', 'agent', 0, 0, question, '', 0, 'agent',
      '{"kind":"question","title":"","body":"","choices":[],"attachments":[],"transports":[],"origin":{}}', 0,
      '{"status":"canceled","reason":"its record was lost"}', 0
    FROM (SELECT question FROM deliveries UNION SELECT question FROM posts EXCEPT SELECT id FROM questions);

  DROP TABLE approvals;
  DROP TABLE owner_challenges;
  DROP TABLE questions;
  CREATE INDEX questions_by_end ON decisions (ended) WHERE question IS NOT NULL;

  CREATE TABLE new_deliveries (
    question TEXT NOT NULL REFERENCES decisions (question) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    transport TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'queued',
    sends_done INTEGER NOT NULL DEFAULT 0, failing_since REAL, problem TEXT,
    heard INTEGER,                    -- every answer from before this uptime has been taken
    pages TEXT NOT NULL DEFAULT '{}', -- JSON: the latest report of each page that showed the question
    PRIMARY KEY (question, transport)
  );
  INSERT INTO new_deliveries SELECT question, transport, state, sends_done, failing_since, problem, heard, pages
    FROM deliveries ORDER BY rowid;
  DROP TABLE deliveries;
  ALTER TABLE new_deliveries RENAME TO deliveries;
  CREATE INDEX queued_deliveries ON deliveries (transport) WHERE state = 'queued';

  -- The messages that a messenger holds for a question.
  CREATE TABLE new_posts (
    transport TEXT NOT NULL, chat TEXT NOT NULL, message TEXT NOT NULL,
    question TEXT NOT NULL REFERENCES decisions (question) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    has_controls INTEGER NOT NULL, ts REAL NOT NULL,
    PRIMARY KEY (transport, chat, message)
  );
  INSERT INTO new_posts SELECT * FROM posts;
  DROP TABLE posts;
  ALTER TABLE new_posts RENAME TO posts;
  CREATE INDEX posts_by_question ON posts (question);
  CREATE INDEX posts_with_controls ON posts (transport) WHERE has_controls;

  -- The decisions that have been put to the person, under the ids of their questions.
  CREATE VIEW questions AS
    SELECT question AS id, kind, thread, hop, asker AS sender, request, asked AS created, delivered, deadline, booted,
      overdue, outcome, ended, holder, expires
    FROM decisions WHERE question IS NOT NULL;
  `,
  },
  {
    name: "payloads",
    sql: `
  -- A payload whose record is gone keeps its row until its file has been removed.
  CREATE TABLE payloads (
    kind TEXT NOT NULL, id TEXT NOT NULL,
    path TEXT NOT NULL,               -- in hail's home
    task TEXT REFERENCES tasks (id) ON DELETE SET NULL,
    thread TEXT REFERENCES threads (thread) ON DELETE SET NULL,
    decision TEXT REFERENCES decisions (id) ON DELETE SET NULL,
    kept_since REAL NOT NULL,         -- a result or a context expires a week after this
    PRIMARY KEY (kind, id)
  ) WITHOUT ROWID;
  CREATE INDEX payloads_by_task ON payloads (task) WHERE task IS NOT NULL;
  CREATE INDEX payloads_by_thread ON payloads (thread) WHERE thread IS NOT NULL;
  CREATE INDEX payloads_by_decision ON payloads (decision) WHERE decision IS NOT NULL;
  `,
    // The files stay where they are, since moving them could not be part of the transaction.
    carryFiles(journal, from) {
      const folders = {
        result: "spool",
        approval: "approvals",
        question: "questions",
        ...from > 7 && { context: "context" },
      };
      for (const [kind, folder] of from === 0 ? [] : Object.entries(folders)) {
        if (!statOrNothing(`${journal.home}/${folder}`)) continue;
        for (const { name } of Deno.readDirSync(`${journal.home}/${folder}`)) {
          if (kind !== "context" && !/^(?:[ka]-[\da-f]{8}|[\da-f]{12})\b/.test(name)) continue;
          journal.run(
            `INSERT INTO payloads VALUES (?1, ?2, ?3, (SELECT id FROM tasks WHERE id = ?2 AND ?1 = 'result'),
               (SELECT thread FROM threads WHERE thread = ?2 AND ?1 = 'context'),
               (SELECT id FROM decisions WHERE ?2 IN (id, question) AND ?1 != 'context'), ?4)`,
            kind,
            name,
            `${folder}/${name}`,
            Number(statOrNothing(`${journal.home}/${folder}/${name}`)?.mtime ?? 0) / 1000,
          );
        }
      }
    },
  },
  {
    name: "a call's warnings",
    sql: "ALTER TABLE calls ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]'; -- JSON, masked",
  },
  {
    name: "steering, and follow-ups that wait",
    sql: `
  ALTER TABLE calls ADD COLUMN waits_in_thread INTEGER NOT NULL DEFAULT 0; -- for earlier calls to its agent
  ALTER TABLE calls ADD COLUMN is_steerable INTEGER NOT NULL DEFAULT 0;
  -- Messages for an agent that is working. The exact text of one that waits is a payload.
  CREATE TABLE steers (
    id TEXT PRIMARY KEY,
    call INTEGER NOT NULL REFERENCES calls (ask) ON DELETE CASCADE,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sending', 'taken')),
    message INTEGER REFERENCES messages (id) ON DELETE SET NULL -- once it is taken
  );
  CREATE INDEX steers_by_call ON steers (call);
  CREATE INDEX steers_by_message ON steers (message) WHERE message IS NOT NULL;
  `,
  },
  {
    name: "the files that a call changed",
    sql: "ALTER TABLE calls ADD COLUMN changes TEXT; -- JSON, masked. NULL where hail did not look",
  },
  {
    name: "calls with a schema",
    sql: "ALTER TABLE calls ADD COLUMN has_schema INTEGER NOT NULL DEFAULT 0; -- an answer is then JSON",
  },
  {
    name: "a call's check",
    sql: "ALTER TABLE calls ADD COLUMN check_report TEXT; -- JSON, masked. NULL where none ran",
  },
  {
    name: "tasks by their end",
    sql: "CREATE INDEX ended_tasks ON tasks (updated) WHERE has_ended;",
  },
  {
    name: "worktrees",
    sql: `
  ALTER TABLE calls ADD COLUMN worktree TEXT; -- the name of the one that stood in for its folder
  -- Without foreign keys, since work that was never applied outlives its thread and task.
  CREATE TABLE worktrees (
    name TEXT PRIMARY KEY,
    thread TEXT NOT NULL,
    task TEXT,
    sender TEXT NOT NULL,
    agent TEXT NOT NULL,
    host TEXT,
    source TEXT NOT NULL,
    repository TEXT,
    top TEXT,
    folder TEXT,
    is_present INTEGER NOT NULL DEFAULT 0,
    is_unapplied INTEGER NOT NULL DEFAULT 0,
    changes TEXT, -- JSON, masked
    holder TEXT, -- the process that makes, applies or removes it
    updated REAL NOT NULL
  );
  `,
  },
  {
    name: "a queue of rows",
    sql: `
  ALTER TABLE tasks ADD COLUMN after_tasks TEXT;  -- JSON: the ids of the tasks that must succeed first
  ALTER TABLE tasks ADD COLUMN not_before REAL;
  ALTER TABLE tasks ADD COLUMN is_delay INTEGER NOT NULL DEFAULT 0; -- not_before then moves when the clock is set
  ALTER TABLE tasks ADD COLUMN waits_for TEXT;    -- JSON, masked. NULL where it needs only a place
  ALTER TABLE tasks ADD COLUMN sender TEXT;       -- JSON, until it starts: its sender's folder and harmless variables
  `,
  },
  {
    name: "calls that try again",
    sql: `
  ALTER TABLE calls ADD COLUMN earlier_try INTEGER REFERENCES calls (ask) ON DELETE SET NULL;
  CREATE UNIQUE INDEX calls_by_earlier_try ON calls (earlier_try) WHERE earlier_try IS NOT NULL;
  `,
  },
  {
    name: "notices of ended tasks",
    sql: `
  ALTER TABLE tasks ADD COLUMN owes_notice INTEGER NOT NULL DEFAULT 0; -- until its end has been seen or told
  CREATE INDEX tasks_owing_notices ON tasks (has_ended) WHERE owes_notice;
  `,
  },
  {
    name: "races, and turns in a work tree",
    sql: `
  ALTER TABLE tasks ADD COLUMN race TEXT;
  CREATE INDEX tasks_by_race ON tasks (race) WHERE race IS NOT NULL;
  ALTER TABLE calls ADD COLUMN work_tree TEXT;    -- that it may write in. Empty on a host where hail has not looked
  CREATE INDEX open_calls_by_tree ON calls (work_tree, state) WHERE state != 'ended' AND work_tree IS NOT NULL;
  `,
  },
  {
    name: "calls that are kept on their hosts",
    sql: `
  ALTER TABLE calls ADD COLUMN kept_job TEXT;    -- its folder on the host, until that has been removed
  ALTER TABLE calls ADD COLUMN kept_progress INTEGER NOT NULL DEFAULT 0; -- for each run: ordered, then started
  ALTER TABLE calls ADD COLUMN away_since REAL;  -- while hail is not in touch with it
  ALTER TABLE calls ADD COLUMN away_reason TEXT; -- masked
  CREATE INDEX kept_calls ON calls (kept_job) WHERE kept_job IS NOT NULL;
  `,
  },
  {
    name: "unapplied worktrees",
    sql: "CREATE INDEX unapplied_worktrees ON worktrees (updated) WHERE is_unapplied;",
  },
];
