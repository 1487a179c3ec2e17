// A daemon's hub in the test's own process, with sessions that do what the test says. Commands reach it as usual.

import type { Event } from "../../../src/base/event.ts";
import { openLockFile } from "../../../src/base/files.ts";
import { environmentOf, hailHome } from "../../../src/config/environment.ts";
import { loadLiveSettings, sharesFolder } from "../../../src/config/live.ts";
import { Endpoint } from "../../../src/daemon/endpoint.ts";
import { LiveClients } from "../../../src/daemon/live_clients.ts";
import { readDaemonRequest } from "../../../src/ipc/protocol.ts";
import type { FoundSession, PromptRefusal, SessionPrompt } from "../../../src/live/driver.ts";
import { LiveHub } from "../../../src/live/hub.ts";
import { Runner } from "../../../src/runner/runner.ts";
import { SYSTEM_CLOCK } from "../../../src/runner/system_clock.ts";
import { EXTENSIONS } from "../../../src/setup/extensions.ts";
import { Journal } from "../../../src/store/journal.ts";
import { readSession } from "../../../src/store/live_sessions.ts";
import { runInProcess } from "../in_process.ts";
import { Machine, type RunOptions } from "../machine.ts";
import { until } from "../waiting.ts";

async function startHub(machine: Machine) {
  const environment = environmentOf(machine.env, machine.home, SYSTEM_CLOCK);
  const [journal, runner] = [new Journal(hailHome(environment), SYSTEM_CLOCK), new Runner(environment)];
  const closing = new AbortController();
  const endpoint = (await Endpoint.claim(environment, closing.signal))!;
  let settings = await loadLiveSettings(environment);
  const services = {
    environment,
    runner,
    journal: () => journal,
    face: "cli" as const,
    warn() {},
    extensions: EXTENSIONS,
  };
  const hub = new LiveHub(services, {
    isMirrored: () => true,
    sharesFolder: (dir) => sharesFolder(settings, dir, environment),
  });
  const clients = new LiveClients(hub, closing.signal);
  endpoint.serve((frame, client) => {
    const request = readDaemonRequest(frame);
    if (request?.op === "status") client.send({ status: {} as never });
    if (request?.op.startsWith("live_")) clients.take(request as never, client);
  }, () => {});
  return {
    hub,
    async tick() {
      settings = await loadLiveSettings(environment);
      hub.tick();
    },
    async close() {
      closing.abort();
      await hub.close();
      await endpoint.close();
      await runner.close();
      journal.close();
    },
  };
}

export class HubMachine extends Machine {
  daemon!: Awaited<ReturnType<typeof startHub>>;

  static async start(tables = {}) {
    const machine = new HubMachine();
    machine.configure({ human: { transports: ["local"] }, ...tables });
    machine.daemon = await startHub(machine);
    return machine;
  }

  override async [Symbol.asyncDispose]() {
    await this.daemon.close();
    await super[Symbol.asyncDispose]();
  }

  override async hail(args: string[], { stdin, env, cwd }: RunOptions = {}) {
    const { dropped: _, ...result } = await runInProcess(this, args, { input: stdin ?? "", env, cwd });
    return result;
  }

  /** A command that waits meanwhile starts no daemon of its own. */
  async restart<T>(then?: () => Promise<T>, meanwhile?: () => Promise<void>) {
    using startLock = openLockFile(`${this.daemon.hub.journal.home}/daemon.start`);
    startLock.lockSync(true);
    await this.daemon.close();
    try {
      await meanwhile?.();
    } finally {
      this.daemon = await startHub(this);
    }
    return await then?.();
  }

  /** A session of `claude` in ~/shop, unless `found` says otherwise. */
  async join(found: Partial<FoundSession> = {}) {
    const { hub } = this.daemon;
    const { id = "first-session", dir = this.path("shop") } = found;
    Deno.mkdirSync(dir, { recursive: true });
    const prompts: SessionPrompt[] = [];
    const driver = {
      isShared: undefined,
      past: [] as Event[],
      stops: 0,
      isClosed: false,
      refusal: undefined as PromptRefusal | Error,
    };
    const reports = hub.join(
      { id, instance: id, program: "claude", dir, status: "idle", since: 0, ...found },
      {
        share(isShared, cursor) {
          driver.isShared = isShared;
          if (!isShared) return;
          driver.past.forEach((event, i) => i >= cursor && reports.message([event], i + 1));
          reports.caughtUp();
        },
        prompt(prompt) {
          if (driver.refusal instanceof Error) throw driver.refusal;
          if (!driver.refusal) prompts.push(prompt);
          return Promise.resolve(driver.refusal);
        },
        stop: () => void driver.stops++,
        close: () => void (driver.isClosed = true),
      },
    );
    await Promise.resolve();
    const session = {
      id,
      reports,
      driver,
      prompts,
      /** As the journal has it. */
      row: () => readSession(this.daemon.hub.journal, id)!,
      say: (...events: Event[]) => reports.message(events),
      begin(text: string, request?: string) {
        reports.status("busy");
        session.say({ kind: "prompt", text, request });
      },
      finish(text: string, isOk = true) {
        session.say({ kind: "ending", text, isOk });
        reports.status(isOk ? "idle" : "failed");
      },
      nextPrompt: () => until("a prompt comes", () => prompts.shift()),
      /** Waits for a prompt, and begins its turn. */
      async takePrompt() {
        const prompt = await session.nextPrompt();
        session.begin(prompt.text, prompt.id);
        return prompt;
      },
    };
    return session;
  }
}
