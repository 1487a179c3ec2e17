// The commands that list live sessions, and share them.

import { messageOf } from "../../base/errors.ts";
import { duration, utcTime } from "../../base/text/times.ts";
import type { LiveSession } from "../../store/live_sessions.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { decisionsOf, heldWords, needyFirst, STATE_WORDS, whereToAnswer } from "../../live/needs.ts";
import { pickSession } from "../../live/pick_session.ts";
import { shortSessionId } from "../../store/session_list.ts";
import { isConnected, listSessions } from "../../live/sessions.ts";
import { type Command, defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";
import { folderCell, printListing, type Row } from "../listing.ts";
import { startDaemon } from "./daemon.ts";

export const SESSION_WORD = oneWord(
  "session",
  "Its name or a part of it, its id, or . for the one in this folder",
);

function sessionJson(
  { id, name, program, state, isShared, dir, title, thread, started, seen }: LiveSession,
): object {
  const times = { started: utcTime(started), seen: utcTime(seen) };
  return {
    name,
    agent: program,
    state,
    shared: isShared,
    dir,
    title: title || undefined,
    thread,
    id,
    ...times,
  };
}

function sessionRow(session: LiveSession, all: readonly LiveSession[], cli: CliContext): Row {
  const { name, program, state, isShared, dir, title, started } = session;
  const facts = [
    STATE_WORDS[state],
    isShared ? "shared" : "not shared",
    program,
    duration(Math.max(0, cli.environment.clock.now() - started)),
    folderCell(dir, undefined, cli),
    // Its name may be another session's by now.
    isConnected(session) ? "" : shortSessionId(session, all),
  ];
  return { id: name, title, facts };
}

/** Says which programs cannot be live sessions. A broken config must not keep the list from the person. */
async function remarkOnRoutes(cli: CliContext): Promise<void> {
  const { routeGaps } = await import("../../setup/route_gaps.ts");
  const services = await cli.services().catch((error) => cli.warn(messageOf(error)));
  if (!services) return;
  const gaps = await cli.interruptible((signal) => routeGaps({ ...services, signal }, cli.journal()));
  for (const { program, reason } of gaps) cli.terminal.remark(`${program}: ${reason}`);
}

function sharingCommand(verb: "share" | "unshare", brief: string): Command {
  return defineCommand({
    synopsis: `${verb} <session>`,
    brief,
    access: "all",
    needs: "daemon",
    words: SESSION_WORD,
    async run(cli, _, given) {
      const { shareSession } = await import("../../live/controls.ts");
      const { isStandIn } = await import("../../live/stand_in.ts");
      const pick = () => pickSession(cli.journal(), given, cli.environment.cwd);
      // Its terminal may have turned to another conversation, which takes the name once it has joined.
      if (verb === "share" && (pick().state === "offline" || isStandIn(pick()))) {
        const { awaitArrivals } = await import("../../live/arrivals.ts");
        await cli.interruptible(async (signal) => {
          if (!isDaemonRunning(cli.journal().home)) await startDaemon(cli, signal);
          await awaitArrivals(cli.journal(), signal);
        });
      }
      const session = pick();
      cli.terminal.print(
        await cli.interruptible((signal) => shareSession(session, verb === "share", cli, signal)),
      );
    },
  });
}

export const sessionsCommand = defineCommand({
  synopsis: "sessions",
  brief: "List or share the agents in your terminals. Ask one as live:NAME",
  usage: ["[flags]", "<command>"],
  access: "read",
  needs: "daemon",
  flags: { all: flag.switch("Also those that have ended or are offline"), json: JSON_FLAG },
  verbs: {
    share: () => sharingCommand("share", "Let hail follow and prompt it, and read its conversation so far"),
    unshare: () => sharingCommand("unshare", "Keep what is said in it from hail again"),
  },
  async run(cli, { json, all }) {
    const { terminal } = cli;
    const journal = cli.journal();
    const { awaitArrivals, whatIsMissing } = await import("../../live/arrivals.ts");
    if (!isDaemonRunning(journal.home)) {
      await cli.interruptible((signal) => startDaemon(cli, signal));
      terminal.remark("the daemon was not running, and now is.");
    }
    await cli.interruptible((signal) => awaitArrivals(journal, signal));
    const known = listSessions(journal);
    const sessions = needyFirst(known.filter((at) => all || isConnected(at)));
    if (json) return sessions.forEach((session) => terminal.printJson(sessionJson(session)));
    await printListing(cli, sessions.map((session) => sessionRow(session, known, cli)));
    for (const session of sessions.filter(({ state }) => state === "waiting")) {
      const [first] = decisionsOf(journal, session);
      terminal.remark(
        first ? `${session.name} needs you: hail human answer ${first.id}` : whereToAnswer(journal, session),
      );
    }
    for (const session of sessions) if (session.state === "held") terminal.remark(heldWords(session));
    const missing = whatIsMissing(journal, sessions.length === 0);
    const earlier = sessions.length === 0 && known.length > 0 ? " For earlier ones: hail sessions --all" : "";
    if (missing) terminal.remark(missing + earlier);
    await remarkOnRoutes(cli);
  },
});
