import { EXIT_CODES, usageError } from "../../base/errors.ts";
import { PLATFORM } from "../../base/platform.ts";
import { counted } from "../../base/text/amounts.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { askDaemon, newSocketPath, reachDaemon, stopDaemon } from "../../ipc/client.ts";
import type { DaemonStatus } from "../../ipc/protocol.ts";
import { daemonEnvironment } from "../../ipc/start.ts";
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

async function showStatus({ environment, terminal }: CliContext, { show }: DaemonFlags): Promise<number> {
  const status = await askDaemon(environment, "status");
  if (show) show(status ?? { running: false, socket: newSocketPath(environment) });
  else terminal.print(status ? statusText(status) : "not running");
  return status && !status.problems ? 0 : EXIT_CODES.other;
}

/** Resolves once a daemon answers, be it one that was running already. */
export async function startDaemon({ environment, runner }: CliContext, signal: AbortSignal): Promise<void> {
  (await reachDaemon(environment, runner, () => {}, signal)).close();
}

async function start(cli: CliContext): Promise<void> {
  const { environment, terminal } = cli;
  // A fault in the settings is shown here, and not only in the log.
  await loadHumanSettings(environment);
  cli.journal();
  await cli.interruptible((signal) => startDaemon(cli, signal));
  terminal.print(`running as process ${(await askDaemon(environment, "status"))?.pid}`);
}

async function serve(cli: CliContext, isInBackground: boolean): Promise<void> {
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
      () => runDaemon({ environment, journal, signal, isInBackground, ...manner }),
    )
  );
}

export const backgroundDaemonCommand = defineCommand({
  synopsis: "_daemon",
  brief: "Run the daemon that another command has started in the background",
  access: "none",
  needs: "network",
  readsOwnArguments: true,
  run: (cli) => serve(cli, true),
});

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
      return await start(cli);
    case "restart":
      await loadHumanSettings(environment);
      // An earlier hail's questions need its daemon, and a new one could not start before they have ended.
      if (!cli.journal().hasEndedDaemon) await stopDaemon(environment);
      return await start(cli);
    case "stop":
      return terminal.print(await stopDaemon(environment) ? "stopped" : "not running");
    case "run":
      return await serve(cli, false);
    case "unit": {
      if (PLATFORM === "windows") {
        throw usageError("there is no service file for Windows. Have Task Scheduler start: hail daemon run");
      }
      const isLaunchd = flags.launchd ?? (!flags.systemd && Deno.build.os === "darwin");
      const { serviceUnit } = await import("../../daemon/unit.ts");
      return terminal.print(serviceUnit(isLaunchd ? "launchd" : "systemd", environment));
    }
    default:
      throw usageError("say what to do: hail daemon start, status, restart, stop, run or unit.");
  }
}

export const daemonCommand = defineCommand({
  synopsis: "daemon <start|status|restart|stop|run|unit>",
  brief: "Start, stop or look at the process that holds the messengers",
  // Each verb checks its own access.
  access: "none",
  needs: "network",
  flags: {
    json: JSON_FLAG,
    systemd: flag.switch("With unit: for systemd"),
    launchd: flag.switch("With unit: for launchd"),
  },
  words: oneWord(
    "verb",
    "start, status, restart, stop, run (in the foreground) or unit (print a service file)",
  ),
  run(cli, flags, verb) {
    const show = flags.json ? (value: unknown): void => cli.terminal.printJson(value) : undefined;
    return controlDaemon(cli, { ...flags, show }, verb);
  },
});
