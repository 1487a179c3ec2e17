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
  {
    name: "choices and prompts of live sessions",
    sql: `
  ALTER TABLE live_sessions RENAME COLUMN conversation TO instance;
  ALTER TABLE live_sessions ADD COLUMN pid INTEGER;
  ALTER TABLE live_sessions ADD COLUMN choice TEXT;        -- the person's last: 'share' or 'unshare'
  ALTER TABLE live_sessions ADD COLUMN choice_inside TEXT; -- their last inside the program
  UPDATE live_sessions SET choice = iif(is_shared, 'share', 'unshare');

  -- The prompts that were sent with a ref, so that none is sent twice.
  CREATE TABLE live_prompts (
    ref TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES live_sessions (id) ON DELETE CASCADE,
    is_taken INTEGER NOT NULL
  );
  CREATE INDEX prompts_by_session ON live_prompts (session);
  `,
  },
  {
    name: "what the person has yet to learn of a task",
    sql: `
  ALTER TABLE tasks ADD COLUMN notice TEXT;                               -- the latest that was to tell of its end
  ALTER TABLE tasks ADD COLUMN is_unseen INTEGER NOT NULL DEFAULT 0;      -- nobody has been shown its end
  ALTER TABLE tasks ADD COLUMN has_lost_steer INTEGER NOT NULL DEFAULT 0; -- the person's, to an agent's task
  `,
  },
  {
    name: "notices that wait on the page",
    sql: `
  ALTER TABLE decisions ADD COLUMN on_page_until REAL; -- NULL once the person has seen the notice
  CREATE INDEX notices_on_page ON decisions (on_page_until) WHERE on_page_until IS NOT NULL;
  `,
  },
  {
    name: "alerts of paired devices",
    sql: `
  ALTER TABLE devices ADD COLUMN alerts_since REAL;                       -- NULL while its alerts are off
  ALTER TABLE devices ADD COLUMN push_subscription TEXT;                  -- JSON, from its browser
  ALTER TABLE devices ADD COLUMN push_problem TEXT;                       -- why the last push failed
  ALTER TABLE devices ADD COLUMN is_text_pushed INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE devices ADD COLUMN alert_marks TEXT NOT NULL DEFAULT '{}';  -- what it is not to be rung for again
  `,
  },
  {
    name: "unread marks of live sessions",
    sql:
      "ALTER TABLE live_sessions ADD COLUMN read_up_to INTEGER NOT NULL DEFAULT 0; -- an event that the page has shown",
  },
  {
    name: "the questions that a live session waits on",
    sql: `
  ALTER TABLE live_sessions ADD COLUMN questions TEXT; -- JSON: the ids of those that it has put through hail's tools
  `,
  },
  {
    name: "live sessions for a recap",
    sql: `
  CREATE INDEX sessions_by_state ON live_sessions (state, seen);
  `,
  },
  {
    name: "the lines that a call changed in place",
    sql: `
  -- Apart from the calls, whose rows are read often and must stay short.
  CREATE TABLE patches (
    call INTEGER PRIMARY KEY REFERENCES calls (ask) ON DELETE CASCADE,
    is_cut INTEGER NOT NULL,
    text TEXT NOT NULL -- masked
  );
  `,
  },
  {
    name: "facts of a call's reason",
    sql: `
  ALTER TABLE calls ADD COLUMN reason_facts TEXT; -- JSON, such as the permissions that would unblock it
  `,
  },
  {
    name: "what was said in live sessions, for a search",
    sql: `
  CREATE INDEX said_in_sessions ON events (seq) WHERE session IS NOT NULL AND kind IN ('prompt', 'text', 'ending');
  `,
  },
  {
    name: "who waits for a decision, a call or a task",
    sql: `
  ALTER TABLE decisions ADD COLUMN waiter TEXT; -- JSON: a process, and the conversation that it serves
  ALTER TABLE calls ADD COLUMN waiter TEXT;
  ALTER TABLE tasks ADD COLUMN waiter TEXT;
  `,
  },
  {
    name: "how many files of a diff lack their lines",
    sql: "ALTER TABLE patches ADD COLUMN unshown_files INTEGER NOT NULL DEFAULT 0;",
  },
  {
    name: "the call whose turn a live session's event is part of",
    sql: `
  ALTER TABLE events ADD COLUMN for_call INTEGER REFERENCES calls (ask) ON DELETE SET NULL;
  CREATE INDEX events_for_calls ON events (for_call) WHERE for_call IS NOT NULL;
  `,
  },
  {
    name: "live sessions that wait between turns",
    sql: "ALTER TABLE live_sessions ADD COLUMN is_between_turns INTEGER NOT NULL DEFAULT 0;",
  },
];
