/** For messages that were written past hail: what it would have recorded of them for the lists of threads. */
export const RECORD_ACTIVITY = [
  "INSERT OR IGNORE INTO threads (thread, created) SELECT thread, min(ts) FROM messages GROUP BY thread",
  `INSERT INTO thread_activity SELECT thread, max(id), min(id) FILTER (WHERE sender NOT IN ('user', 'human'))
   FROM messages WHERE id > (SELECT coalesce(max(last), 0) FROM thread_activity) GROUP BY thread
   ON CONFLICT DO UPDATE SET last = excluded.last, unread = coalesce(unread, excluded.unread)`,
  `INSERT OR REPLACE INTO thread_members SELECT thread, name, last
   FROM (SELECT thread, sender AS name FROM messages UNION SELECT thread, recipient FROM messages)
   JOIN thread_activity USING (thread) WHERE name NOT IN ('user', 'human', '')`,
];
