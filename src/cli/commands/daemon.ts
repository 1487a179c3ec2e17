import { EXIT_CODES, messageOf, usageError } from "../../base/errors.ts";
import { PLATFORM } from "../../base/platform.ts";
import { counted } from "../../base/text/amounts.ts";
import { hailHome } from "../../config/environment.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { askDaemon, newSocketPath, reachDaemon, stopDaemon } from "../../ipc/client.ts";
import type { DaemonStatus } from "../../ipc/protocol.ts";
import { daemonEnvironment } from "../../ipc/start.ts";
import type { DaemonService } from "../../setup/service/service.ts";
import type { ManagerName } from "../../setup/service/unit.ts";
import { isDaemonRunning } from "../../store/process_locks.ts";
import { defineCommand, flag, JSON_FLAG, oneWord } from "../command.ts";
import type { CliContext } from "../context.ts";

/** How long a background daemon may be idle. One in the foreground stays, since a service manager may want it. */
const IDLE_SECONDS = 600;

interface DaemonFlags {
  readonly launchd?: boolean;
  readonly systemd?: boolean;
  /** Prints the status as data, in place of the text. */
  readonly show?: (value: unknown) => void;
}

function statusText(status: DaemonStatus): string {
  const { pid, version, socket, transports, pending, outbox, page, uptime, problems = [] } = status;
  return [
    `running as process ${pid} for ${uptime}, hail ${version}, at ${socket}`,
    `messengers: ${transports.join(", ") || "none"}`,
    ...(page ? [`phone page: ${page}`] : []),
    `waiting: ${counted(pending, "question")}, ${counted(outbox, "mirror post")}`,
    ...problems.map((problem) => `PROBLEM ${problem}`),
  ].join("\n");
}

async function serviceInUse({ runner }: CliContext, signal: AbortSignal): Promise<DaemonService | undefined> {
  return await (await import("../../setup/service/service.ts")).DaemonService.findInUse(runner, signal);
}

async function showStatus(cli: CliContext, { show }: DaemonFlags): Promise<number> {
  const { environment, runner, terminal } = cli;
  const status = await askDaemon(environment, "status");
  const { DaemonService } = await import("../../setup/service/service.ts");
  const service = await cli.interruptible(async (signal) =>
    await DaemonService.find(runner, signal)?.report(status)
  );
  if (show) {
    show({ ...status ?? { running: false, socket: newSocketPath(environment) }, service: service?.state });
  } else {
    terminal.print(status ? statusText(status) : "not running");
    if (service) terminal.print(`service: ${service.detail}`);
  }
  return status && !status.problems && service?.state !== "failing" ? 0 : EXIT_CODES.other;
}

/** Resolves once a daemon answers, be it one that was running already. */
export async function startDaemon({ environment, runner }: CliContext, signal: AbortSignal): Promise<void> {
  (await reachDaemon(environment, runner, () => {}, signal)).close();
}

async function start(cli: CliContext, signal: AbortSignal, restarts: boolean): Promise<void> {
  const { environment, terminal } = cli;
  // A fault in the settings is shown here, and not only in the log.
  await loadHumanSettings(environment);
  // An earlier hail's questions need its daemon, so this throws before that is stopped.
  const { hasEndedDaemon } = cli.journal();
  const service = await serviceInUse(cli, signal);
  const isForeground = async (): Promise<boolean> =>
    (await askDaemon(environment, "status"))?.foreground === true;
  if (service && (restarts || !await isForeground())) {
    if (restarts && (service.pointAtThisHail() || !hasEndedDaemon)) await service.stop();
    return terminal.print(`running as process ${(await service.start()).pid}, under ${service.name}`);
  }
  if (restarts && !hasEndedDaemon) {
    // A supervisor that hail does not know starts a daemon that has left again, which then takes over.
    await stopDaemon(environment, await isForeground() ? "leave" : "stop");
  }
  await startDaemon(cli, signal);
  terminal.print(`running as process ${(await askDaemon(environment, "status"))?.pid}`);
}

async function stop(cli: CliContext, signal: AbortSignal): Promise<void> {
  const service = await serviceInUse(cli, signal);
  const last = await (service?.stop() ?? stopDaemon(cli.environment));
  cli.terminal.print(last ? "stopped" : "not running");
  if (last?.live_asks) {
    const asks = counted(last.live_asks, "ask");
    cli.terminal.remark(`it starts again at once, for ${asks} of a live session. See: hail sessions`);
  }
  // A service that the person has disabled was in use only while it ran.
  if (!service || !await serviceInUse(cli, signal)) return;
  cli.terminal.remark(
    `${service.name} starts it again when it is needed, and after a reboot. To end that: hail daemon uninstall`,
  );
}

/** Whatever needs a daemon starts `_daemon`, so this is the one place that prefers the service. False without a working one. */
async function startAsService(cli: CliContext, signal: AbortSignal): Promise<boolean> {
  const home = hailHome(cli.environment);
  try {
    const service = isDaemonRunning(home) ? undefined : await serviceInUse(cli, signal);
    return await service?.start() !== undefined;
  } catch (error) {
    signal.throwIfAborted();
    const { Log } = await import("../../daemon/log.ts");
    new Log(`${home}/daemon.log`, cli.environment.clock).write("warn", messageOf(error));
    return false;
  }
}

async function serve(cli: CliContext, isInBackground: boolean, takesOver = false): Promise<void> {
  const { runDaemon } = await import("../../daemon/daemon.ts");
  const { terminal } = cli;
  const environment = daemonEnvironment(cli.environment);
  if (!isInBackground) await loadHumanSettings(environment);
  const journal = cli.journal();
  await cli.traceErrors("daemon.log");
  Deno.chdir(environment.cwd);
  const manner = isInBackground
    ? { idleSeconds: IDLE_SECONDS, onReady: () => terminal.write("ready\n") }
    : { idleSeconds: 0, echo: (line: string) => terminal.writeError(line) };
  const { whileDispatching } = await import("../../calls/tasks/dispatch.ts");
  await cli.interruptible((signal) =>
    whileDispatching(
      { ...cli.basics, environment },
      () => runDaemon({ environment, journal, signal, isInBackground, takesOver, ...manner }),
    )
  );
}

export const backgroundDaemonCommand = defineCommand({
  synopsis: "_daemon",
  brief: "Run the daemon that another command has started in the background",
  access: "none",
  needs: "network",
  readsOwnArguments: true,
  async run(cli) {
    if (await cli.interruptible((signal) => startAsService(cli, signal))) cli.terminal.write("ready\n");
    else await serve(cli, true);
  },
});

/** As herdr-hitl's `serve`, which leaves any running daemon alone. */
export function serveUnlessRunning(cli: CliContext): Promise<void> {
  return serve(cli, false);
}

function managerFor({ launchd, systemd }: DaemonFlags): ManagerName {
  if (PLATFORM === "windows") {
    throw usageError("there is no service file for Windows. Have Task Scheduler start: hail daemon run");
  }
  return (launchd ?? (!systemd && Deno.build.os === "darwin")) ? "launchd" : "systemd";
}

export async function controlDaemon(
  cli: CliContext,
  flags: DaemonFlags,
  verb: string,
): Promise<number | void> {
  const { environment, terminal } = cli;
  await cli.checkAccess(verb === "status" || verb === "unit" ? "read" : "all", `daemon ${verb}`);
  switch (verb) {
    case "status":
      return await showStatus(cli, flags);
    case "start":
    case "restart":
      return await cli.interruptible((signal) => start(cli, signal, verb === "restart"));
    case "stop":
      return await cli.interruptible((signal) => stop(cli, signal));
    case "run":
      return await serve(cli, false, true);
    case "install": {
      const { installService } = await import("../daemon_service.ts");
      return await cli.interruptible((signal) => installService(cli, managerFor(flags), signal));
    }
    case "uninstall": {
      const { uninstallService } = await import("../daemon_service.ts");
      return await cli.interruptible((signal) => uninstallService(cli, signal));
    }
    case "unit": {
      const { serviceUnit } = await import("../../setup/service/unit.ts");
      return terminal.print(serviceUnit(managerFor(flags), environment));
    }
    default:
      throw usageError(
        "say what to do: hail daemon start, status, restart, stop, run, install, uninstall or unit.",
      );
  }
}

export const daemonCommand = defineCommand({
  synopsis: "daemon <start|status|restart|stop|run|install|uninstall|unit>",
  brief: "Start, stop or look at the process that holds the messengers",
  // Each verb checks its own access.
  access: "none",
  needs: "network",
  flags: {
    json: JSON_FLAG,
    systemd: flag.switch("With install or unit: for systemd"),
    launchd: flag.switch("With install or unit: for launchd"),
  },
  words: oneWord(
    "verb",
    "start, status, restart, stop, run (in the foreground), install or uninstall (as a service), or unit (print its file)",
  ),
  run(cli, flags, verb) {
    const show = flags.json ? (value: unknown): void => cli.terminal.printJson(value) : undefined;
    return controlDaemon(cli, { ...flags, show }, verb);
  },
});
