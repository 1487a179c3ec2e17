import { EXIT_CODES, HailError } from "../../base/errors.ts";
import { PLATFORM } from "../../base/platform.ts";
import { counted } from "../../base/text/amounts.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { askDaemon, type DaemonStatus, newSocketPath, stopDaemon } from "../../ipc/client.ts";
import { daemonEnvironment } from "../../ipc/start.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";
import { startDaemon } from "../start_daemon.ts";

/** For a daemon that was started in the background. One in the foreground stays, since a service manager may want it. */
const IDLE_SECONDS = 600;

interface DaemonFlags {
  readonly json?: boolean;
  readonly launchd?: boolean;
  readonly systemd?: boolean;
  /** Prints the status as data, in place of `json`. */
  readonly show?: (value: unknown) => void;
}

function statusText(
  { pid, version, socket, transports, pending, outbox, page, uptime, problems = [] }: DaemonStatus,
): string {
  return [
    `running as process ${pid} for ${uptime}, hail ${version}, at ${socket}`,
    `messengers: ${transports.join(", ") || "none"}`,
    ...(page ? [`phone page: ${page}`] : []),
    `waiting: ${counted(pending, "question")}, ${counted(outbox, "mirror post")}`,
    ...problems.map((problem) => `PROBLEM ${problem}`),
  ].join("\n");
}

async function showStatus({ environment, terminal }: Session, flags: DaemonFlags): Promise<number> {
  const status = await askDaemon(environment, "status");
  const show = flags.show ??
    (flags.json ? (value: unknown): void => terminal.print(jsonLine(value)) : undefined);
  if (show) show(status ?? { running: false, socket: newSocketPath(environment) });
  else terminal.print(status ? statusText(status) : "not running");
  return status && !status.problems ? 0 : EXIT_CODES.other;
}

async function start(session: Session): Promise<void> {
  const { environment, terminal } = session;
  // A fault in the settings is shown here, and not only in the log.
  await loadHumanSettings(environment);
  session.journal();
  await session.interruptible((signal) => startDaemon(session, signal));
  terminal.print(`running as process ${(await askDaemon(environment, "status"))?.pid}`);
}

async function serve(session: Session, isInBackground: boolean): Promise<void> {
  const { runDaemon } = await import("../../daemon/daemon.ts");
  const { terminal } = session;
  const environment = daemonEnvironment(session.environment);
  if (!isInBackground) await loadHumanSettings(environment);
  const journal = session.journal();
  Deno.chdir(environment.cwd);
  const manner = isInBackground
    ? { idleSeconds: IDLE_SECONDS, onReady: () => terminal.write("ready\n") }
    : { idleSeconds: 0, echo: (line: string) => terminal.writeError(line) };
  await session.interruptible((signal) =>
    runDaemon({ environment, journal, signal, isInBackground, ...manner })
  );
}

export const inBackground = { run: (session: Session): Promise<void> => serve(session, true) };

export async function run(session: Session, flags: DaemonFlags, verb: string): Promise<number | void> {
  const { environment, terminal } = session;
  await session.checkAccess(verb === "status" || verb === "unit" ? "read" : "all", `daemon ${verb}`);
  switch (verb) {
    case "status":
      return await showStatus(session, flags);
    case "start":
      return await start(session);
    case "restart":
      await loadHumanSettings(environment);
      await stopDaemon(environment);
      return await start(session);
    case "stop":
      return terminal.print(await stopDaemon(environment) ? "stopped" : "not running");
    case "run":
      return await serve(session, false);
    case "unit": {
      if (PLATFORM === "windows") {
        throw new HailError(
          "usage",
          "there is no service file for Windows. Have Task Scheduler start: hail daemon run",
        );
      }
      const isLaunchd = flags.launchd ?? (!flags.systemd && Deno.build.os === "darwin");
      return terminal.print(
        (await import("../../daemon/unit.ts")).serviceUnit(isLaunchd ? "launchd" : "systemd", environment),
      );
    }
    default:
      throw new HailError("usage", "say what to do: hail daemon start, status, restart, stop, run or unit.");
  }
}
