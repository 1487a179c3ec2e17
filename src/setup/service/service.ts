// The daemon as a service: finding this home's, starting and stopping it, and saying how it stands.

import { orAfter, until, Wakeup } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { isSameFile, replaceFile, statOrNothing } from "../../base/files.ts";
import { absolutePath, hailHome, isWindows } from "../../config/environment.ts";
import type { Environment } from "../../config/environment.ts";
import { askDaemon, stopDaemon } from "../../ipc/client.ts";
import type { DaemonStatus } from "../../ipc/protocol.ts";
import type { Runner } from "../../runner/runner.ts";
import { isLingering, openManager, type ServiceManager, type ServiceState } from "./managers.ts";
import { type ManagerName, unitPath, USUAL_MANAGER, variableInUnit, withOwnCommand } from "./unit.ts";

/** Short enough that a background daemon can still be started for an asker that waits. */
const START_LIMIT_SECONDS = 20;
const LOOK_MS = 250;
/** The first start does nothing while the last process still ends, and fails if the unit names an earlier hail. */
const MOST_STARTS = 3;

export const LINGER_STEP = 'sudo loginctl enable-linger "$USER"';

export interface ServiceReport {
  readonly state: "running" | "stopped" | "failing" | "disabled" | "unknown";
  /** With the next step, if there is one. */
  readonly detail: string;
  /** Whether it runs now, and will after a logout or a reboot. */
  readonly isWell?: boolean;
}

function isServices(daemon: DaemonStatus | undefined, { pid }: ServiceState): daemon is DaemonStatus {
  // The process ids differ where the person has wrapped the command. An earlier hail does not say `foreground`.
  return daemon !== undefined && pid !== undefined && (daemon.pid === pid || daemon.foreground === true);
}

export class DaemonService {
  readonly path: string;
  readonly manager: ServiceManager;

  constructor(readonly name: ManagerName, readonly runner: Runner, readonly signal: AbortSignal) {
    this.path = unitPath(name, runner.environment);
    this.manager = openManager(name, this.path, runner, signal);
  }

  /** The service whose unit is for this home. It asks no manager. */
  static find(runner: Runner, signal: AbortSignal): DaemonService | undefined {
    if (isWindows(runner.environment)) return undefined;
    return [USUAL_MANAGER, "systemd" as const, "launchd" as const]
      .map((name) => new DaemonService(name, runner, signal)).find((service) => service.isForThisHome);
  }

  /** The same, unless the person has disabled it or its manager cannot be reached. */
  static async findInUse(runner: Runner, signal: AbortSignal): Promise<DaemonService | undefined> {
    const service = DaemonService.find(runner, signal);
    const state = await service?.manager.state().catch(() => undefined);
    signal.throwIfAborted();
    return state?.isEnabled || state?.pid ? service : undefined;
  }

  get #environment(): Environment {
    return this.runner.environment;
  }

  /** Undefined if there is no unit. */
  get text(): string | undefined {
    return statOrNothing(this.path)?.isFile ? Deno.readTextFileSync(this.path) : undefined;
  }

  variable(name: string): string | undefined {
    return variableInUnit(this.name, this.text ?? "", name);
  }

  /** The HAIL_HOME that the unit serves. */
  get home(): string {
    return absolutePath(this.variable("HAIL_HOME") ?? "~/.hail", this.#environment);
  }

  get isForThisHome(): boolean {
    const own = hailHome(this.#environment);
    return this.text !== undefined && (this.home === own || isSameFile(this.home, own));
  }

  /** Has the unit name this hail, as after an upgrade that put it in another place. True if it named another. */
  pointAtThisHail(): boolean {
    const old = this.text ?? "";
    const text = withOwnCommand(this.name, old);
    if (text !== old) replaceFile(this.path, new TextEncoder().encode(text));
    return text !== old;
  }

  /** Resolves once the service's daemon answers. It takes over from a background one. */
  async start(): Promise<DaemonStatus> {
    let starts = 0;
    const look = async (): Promise<DaemonStatus | null | undefined> => {
      const daemon = await askDaemon(this.#environment, "status");
      const state = await this.manager.state();
      if (isServices(daemon, state)) return daemon;
      if (state.pid) return undefined;
      if (starts === MOST_STARTS) return null;
      if (starts++ > 0 && state.hasFailed) this.pointAtThisHail();
      // After a failure, systemd would hold a start back until its own retry is due.
      if (state.hasFailed) await this.manager.stop();
      await this.manager.start();
    };
    const daemon = await until(look, orAfter(this.signal, START_LIMIT_SECONDS), new Wakeup(), LOOK_MS);
    if (daemon) return daemon;
    this.signal.throwIfAborted();
    throw new HailError("could_not_run", `the service does not start. To see why: ${this.manager.faultHint}`);
  }

  /** Ends the daemon, whoever started it, and the service. Resolves to its last status, or undefined if neither ran. */
  async stop(): Promise<Partial<DaemonStatus> | undefined> {
    const { pid } = await this.manager.state();
    // The daemon is asked first, so that it tells its askers. The manager ends one that does not answer.
    const last = await stopDaemon(this.#environment).catch((error) => {
      if (!pid) throw error;
    });
    await this.manager.stop();
    return last ?? (pid === undefined ? undefined : { pid });
  }

  async report(daemon: DaemonStatus | undefined): Promise<ServiceReport> {
    const { name, manager } = this;
    const state = await manager.state().catch(messageOf);
    if (typeof state === "string") return { state: "unknown", detail: `${name} cannot be asked. ${state}` };
    if (isServices(daemon, state)) {
      const gap = !state.isEnabled
        ? ", but not after a reboot. Run: hail daemon install"
        : name === "systemd" && !await isLingering(this.runner, this.signal)
        ? `, but only while you are logged in. Run: ${LINGER_STEP}`
        : "";
      return { state: "running", detail: `${name} keeps it running${gap}`, isWell: !gap };
    }
    if (!state.isEnabled) {
      return { state: "disabled", detail: `not enabled in ${name}. Run: hail daemon install` };
    }
    if (state.hasFailed) {
      const steps = `To see why: ${manager.faultHint}. Then run: hail daemon restart`;
      return { state: "failing", detail: `it fails under ${name}. ${steps}` };
    }
    const detail = daemon
      ? `${name} does not look after this daemon. Run: hail daemon restart`
      : `stopped, until it is needed or ${name} starts again. To start it now: hail daemon start`;
    return { state: "stopped", detail };
  }
}
