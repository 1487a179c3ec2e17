import { utcTime } from "../../base/text/times.ts";
import { isDaemonRunning } from "../../ipc/lock.ts";
import { isConnected, listSessions } from "../../live/records.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";
import { startDaemon } from "../start_daemon.ts";

export async function run(session: Session, { json, all }: JsonFlags & { all?: boolean }): Promise<void> {
  const { terminal } = session;
  const journal = session.journal();
  if (!isDaemonRunning(journal.home)) {
    await session.interruptible((signal) => startDaemon(session, signal));
    terminal.remark("the daemon was not running, and now is. A pi that runs connects within 10 s.");
  }
  const sessions = listSessions(journal).filter((at) => all || isConnected(at));
  const width = Math.max(0, ...sessions.map(({ name }) => name.length));
  for (const { id, name, state, isShared: shared, dir, thread, seen } of sessions) {
    terminal.print(
      json
        ? jsonLine({ name, state, shared, dir, thread, id, seen: utcTime(seen) })
        : `${name.padEnd(width)}  ${state.padEnd(7)}  ${
          (shared ? "shared" : "not shared").padEnd(10)
        }  ${dir}`,
    );
  }
  if (sessions.length === 0 && !json) {
    terminal.remark(
      "no live session is connected. A pi connects by itself once hail install pi has been run.",
    );
  }
}
