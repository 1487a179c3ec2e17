// What hail says to systemd and launchd, each through its own command.

import { orAfter, until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { isSameFile } from "../../base/files.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { plainJob } from "../../runner/job.ts";
import type { Runner } from "../../runner/runner.ts";
import { LAUNCHD_LABEL, type ManagerName } from "./unit.ts";

const LIMIT_SECONDS = 25;

export interface ServiceState {
  /** Whether it starts by itself at a login or a boot. */
  readonly isEnabled: boolean;
  readonly pid?: number;
  /** Whether it has no process because its last one failed. */
  readonly hasFailed: boolean;
}

/** Each method throws if the manager refuses or cannot be reached. */
export interface ServiceManager {
  /** Where to read why the service fails. */
  readonly faultHint: string;
  state(): Promise<ServiceState>;
  enable(): Promise<void>;
  /** Comes before the unit is deleted. */
  disable(): Promise<void>;
  /** Starts the unit as it now is on disk, unless the service has a process. */
  start(): Promise<void>;
  /** Resolves once its process has gone, and calls off a restart that is due. */
  stop(): Promise<void>;
}

/** Resolves to what the command printed. An exit code other than 0 and `alsoFine` throws. */
async function control(
  runner: Runner,
  signal: AbortSignal,
  argv: readonly [string, ...string[]],
  alsoFine?: number,
): Promise<string> {
  // Without this variable, which cron and some agents leave out, systemctl finds no manager.
  const variables = {
    XDG_RUNTIME_DIR: runner.environment.variables.XDG_RUNTIME_DIR || `/run/user/${Deno.uid()}`,
  };
  const job = plainJob({ argv, variables, secretVariables: [], timeoutSeconds: LIMIT_SECONDS });
  const { ending, output } = await collectOutput(runner, job, signal);
  if (ending.kind === "exited" && (ending.code === 0 || ending.code === alsoFine)) return output;
  signal.throwIfAborted();
  const reason = ending.kind === "not_started"
    ? ending.error.message
    : maskedExcerpt(ending.stderr, 300) || (ending.kind === "exited" ? `exit ${ending.code}` : "no answer");
  throw new HailError("could_not_run", `"${shellCommand(argv)}" failed: ${reason.replace(/\.$/, "")}.`);
}

function systemd(path: string, runner: Runner, signal: AbortSignal): ServiceManager {
  const systemctl = (...args: string[]): Promise<string> =>
    control(runner, signal, ["systemctl", "--user", ...args]);
  const unit = "hail.service";
  return {
    faultHint: "journalctl --user -u hail",
    async state() {
      const shown = await systemctl("show", unit, "--property=FragmentPath,UnitFileState,MainPID,Result");
      const value = (name: string): string => RegExp(`^${name}=(.*)$`, "m").exec(shown)?.[1] ?? "";
      // With another HOME, the account's manager has a unit of this name that is not this home's.
      if (!isSameFile(value("FragmentPath"), path)) return { isEnabled: false, hasFailed: false };
      const pid = Number(value("MainPID")) || undefined;
      const hasFailed = !pid && value("Result") !== "success";
      return { isEnabled: value("UnitFileState") === "enabled", pid, hasFailed };
    },
    // By its path, in case the manager does not have the shell's XDG_CONFIG_HOME.
    enable: async () => void await systemctl("enable", path),
    disable: async () => void await systemctl("disable", unit),
    async start() {
      await systemctl("daemon-reload");
      // This lifts the limit on starts. It fails for a unit that is not loaded, which has reached none.
      await systemctl("reset-failed", unit).catch(() => {});
      await systemctl("start", unit);
    },
    stop: async () => void await systemctl("stop", unit),
  };
}

/** What launchctl exits with for a service that is not loaded. */
const NOT_LOADED = 113;

function launchd(path: string, runner: Runner, signal: AbortSignal): ServiceManager {
  const domain = `gui/${Deno.uid()}`;
  const target = `${domain}/${LAUNCHD_LABEL}`;
  const launchctl = (...args: string[]): Promise<string> => control(runner, signal, ["launchctl", ...args]);
  const describe = (): Promise<string> => control(runner, signal, ["launchctl", "print", target], NOT_LOADED);
  const isLoaded = async (): Promise<boolean> => /^\s*state = /m.test(await describe());
  const pidIn = (shown: string): number | undefined =>
    Number(/^\s*pid = (\d+)/m.exec(shown)?.[1]) || undefined;
  async function stop(): Promise<void> {
    if (!await isLoaded()) return;
    // bootout may return, with or without an error, while the process still ends. A bootstrap would then fail.
    const refusal = await launchctl("bootout", target).then(() => undefined, (error: Error) => error);
    if (await until(async () => !await isLoaded() || undefined, orAfter(signal, LIMIT_SECONDS))) return;
    throw refusal ??
      new HailError("other", `launchd does not end the service. See: launchctl print ${target}`);
  }
  return {
    faultHint: "hail daemon run",
    async state() {
      const [disabled, shown] = await Promise.all([launchctl("print-disabled", domain), describe()]);
      const pid = pidIn(shown);
      return {
        isEnabled: !RegExp(`"${LAUNCHD_LABEL}" => (?:disabled|true)`).test(disabled),
        pid,
        hasFailed: !pid && /^\s*last exit code = [1-9]/m.test(shown),
      };
    },
    enable: async () => void await launchctl("enable", target),
    // launchd loads whatever is in the folder, so deleting the file is enough.
    disable: () => Promise.resolve(),
    async start() {
      if (pidIn(await describe())) return;
      // launchd reads the file only when it loads it.
      await stop();
      await launchctl("bootstrap", domain, path).catch(async (error) => {
        if (!await isLoaded()) throw error;
      });
    },
    stop,
  };
}

export function openManager(
  name: ManagerName,
  path: string,
  runner: Runner,
  signal: AbortSignal,
): ServiceManager {
  return (name === "systemd" ? systemd : launchd)(path, runner, signal);
}

/** Whether systemd starts this account's services at boot, and keeps them after its last logout. */
export async function isLingering(runner: Runner, signal: AbortSignal): Promise<boolean> {
  // It exits 1 for an account that neither lingers nor is logged in.
  const argv = ["loginctl", "show-user", String(Deno.uid()), "--property=Linger"] as const;
  return /^Linger=yes$/m.test(await control(runner, signal, argv).catch(() => ""));
}

export async function enableLingering(runner: Runner, signal: AbortSignal): Promise<void> {
  await control(runner, signal, ["loginctl", "--no-ask-password", "enable-linger", String(Deno.uid())]);
}
