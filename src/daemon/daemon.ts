// The daemon holds only what must stay connected. All that it knows is in the journal, so it may be killed at any time.

import { settlesWithin, Wakeup } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/text/json.ts";
import { formatDuration, utcTime } from "../base/text/times.ts";
import { ConfigWatcher } from "../config/agents_file.ts";
import { loadConfig } from "../config/config.ts";
import type { Environment } from "../config/environment.ts";
import { type HumanSettings, loadHumanSettings } from "../config/human.ts";
import { type LiveSettings, loadLiveSettings, readLiveSettings, sharesFolder } from "../config/live.ts";
import { MESSENGER_NAMES } from "../config/messengers.ts";
import type { Face, Services } from "../core/services.ts";
import { type DaemonStatus, readDaemonRequest } from "../ipc/protocol.ts";
import { startDrivers } from "../live/drivers/drivers.ts";
import { LiveHub } from "../live/hub.ts";
import type { Telegram } from "../messengers/telegram/telegram.ts";
import { Runner } from "../runner/runner.ts";
import { VERSION } from "../runner/self.ts";
import { EXTENSIONS } from "../setup/extensions.ts";
import type { Journal } from "../store/journal.ts";
import { hasPosts, outboxSize } from "../store/outbox.ts";
import { tickPageDeliveries } from "../store/page_delivery.ts";
import { openQuestions } from "../store/questions.ts";
import { reap } from "../store/reap.ts";
import { indexUpkeep } from "../store/search/index_upkeep.ts";
import { isNoticeOwed } from "../store/task_notices.ts";
import { PageHost } from "../web/page_host.ts";
import { Askers } from "./askers.ts";
import type { DaemonContext } from "./daemon_context.ts";
import { DAEMON_ENDINGS, type DaemonEnding } from "./endings.ts";
import { type DaemonClient, Endpoint } from "./endpoint.ts";
import { mustHandOver } from "./handover.ts";
import { LiveClients } from "./live_clients.ts";
import { Log } from "./log.ts";
import { MessengerWorker } from "./messenger_worker.ts";
import { Outbox } from "./outbox.ts";
import { PushWorker } from "./push_worker.ts";
import { Relays } from "./relays.ts";
import { takeOver } from "./take_over.ts";
import { TaskNotices } from "./task_notices.ts";
import { TelegramCommands } from "./telegram_commands.ts";

const TICK_MS = 500;
/** How long a send that is under way may take to finish when the daemon ends. */
const LAST_SENDS_MS = 3000;
/** Short, because the daemon receives nothing while it waits for another program's lock on the journal. */
const LOCK_WAIT_MS = 2000;

export interface DaemonOptions {
  readonly environment: Environment;
  readonly journal: Journal;
  readonly signal: AbortSignal;
  /** How long the daemon may be idle if the settings do not say. 0 is for ever. */
  readonly idleSeconds: number;
  /** A daemon in the foreground was started on purpose, so it never hands over to one with other settings. */
  readonly isInBackground: boolean;
  /** Whether it replaces a background daemon. */
  readonly takesOver?: boolean;
  /** Called once a daemon is listening, whether this or another. */
  readonly onReady?: () => void;
  readonly echo?: (line: string) => void;
}

class Daemon {
  readonly #started: number;
  readonly #wakeup = new Wakeup();
  readonly #closing = new AbortController();
  readonly #closed = new AbortController();
  readonly #log: Log;
  readonly #runner: Runner;
  readonly #workers: readonly MessengerWorker[];
  readonly #outbox: Outbox;
  readonly #hub: LiveHub;
  readonly #liveClients: LiveClients;
  readonly #page: PageHost;
  readonly #push: PushWorker;
  readonly #keepIndex: () => void;
  readonly #askers: Askers;
  /** The clients that run `hail telegram watch`. */
  readonly #watchers = new Set<DaemonClient>();
  readonly #relays: Relays;
  readonly #taskNotices: TaskNotices;
  readonly #settings: ConfigWatcher<HumanSettings | undefined>;
  readonly #liveSettings: ConfigWatcher<LiveSettings>;
  /** By `performance.now`. */
  #busyAt = performance.now();
  #wasToldToLeave = false;

  constructor(readonly endpoint: Endpoint, readonly options: DaemonOptions) {
    const { environment, journal, echo } = options;
    this.#started = journal.clock.now();
    this.#log = new Log(`${journal.home}/daemon.log`, journal.clock, echo);
    this.#runner = new Runner(environment);
    this.#keepIndex = indexUpkeep(journal, (problem) => this.#log.write("warn", problem));
    this.#settings = new ConfigWatcher<HumanSettings | undefined>(
      environment,
      undefined,
      () => this.#loadSettings(),
      (problem) => this.#log.write("error", problem),
    );
    this.#liveSettings = new ConfigWatcher(
      environment,
      readLiveSettings(),
      () => loadLiveSettings(environment),
    );
    const context: DaemonContext = {
      environment,
      journal,
      log: this.#log,
      onChange: this.#wakeup.ring,
      refreshSettings: () => this.#settings.refresh(),
      closing: this.#closing.signal,
      closed: this.#closed.signal,
    };
    const telegram = new MessengerWorker(
      "telegram",
      context,
      (opened) => this.#addCommands(opened as Telegram),
    );
    this.#workers = [telegram, new MessengerWorker("discord", context), new MessengerWorker("ntfy", context)];
    this.#askers = new Askers(journal, this.#workers);
    this.#outbox = new Outbox(telegram, context);
    const isMirrored = (): boolean => this.#settings.current?.mirrors === true;
    this.#hub = new LiveHub(this.#sharedServices("cli"), {
      isMirrored,
      sharesFolder: (dir) => sharesFolder(this.#liveSettings.current, dir, environment),
    });
    this.#hub.watch(({ kind }) => kind === "entries" && isMirrored() && this.#wakeup.ring());
    this.#liveClients = new LiveClients(this.#hub, context.closing);
    this.#push = new PushWorker(context, this.#hub);
    this.#relays = new Relays(this.#sharedServices("cli"), context.closing);
    this.#taskNotices = new TaskNotices(this.#sharedServices("cli"), this.#relays);
    const sharedServices = this.#sharedServices("page");
    this.#page = new PageHost({
      journal,
      hub: this.#hub,
      services: async () => ({ ...sharedServices, config: await loadConfig(environment) }),
      approveVia: () => this.#settings.current?.approveVia ?? [],
      onChange: this.#wakeup.ring,
      warn: sharedServices.warn,
    });
  }

  async #loadSettings(): Promise<HumanSettings> {
    const settings = await loadHumanSettings(this.options.environment);
    this.#log.level = settings.logLevel;
    const [hasTelegramChanged] = this.#workers.map((worker) => worker.configure(settings));
    if (hasTelegramChanged) this.#outbox.sendLoop.retryNow();
    return settings;
  }

  #sharedServices(face: Face): Omit<Services, "config"> {
    const { environment, journal } = this.options;
    const warn = (message: string): void => this.#log.write("warn", message);
    return { environment, runner: this.#runner, journal: () => journal, face, warn, extensions: EXTENSIONS };
  }

  /** Whether text from Telegram is wanted though no question is open. */
  get #takesCommands(): boolean {
    const { mirrors, telegram } = this.#settings.current ?? {};
    return this.#watchers.size > 0 ||
      (mirrors === true && telegram?.allowedUsers.length !== 0 && this.#hub.isSharing);
  }

  #addCommands(telegram: Telegram): void {
    const services = async (): Promise<Services> => ({
      ...this.#sharedServices("telegram"),
      // What was asked from Telegram is answered there, even with the mirror off.
      config: { ...await loadConfig(this.options.environment), mirror: { hasToken: true } },
    });
    const isWatched = (): boolean => this.#watchers.size > 0;
    telegram.commands = new TelegramCommands(telegram.settings, services, isWatched, this.#hub);
  }

  #status(): DaemonStatus {
    const { journal } = this.options;
    const problems = [
      this.#settings.problem ?? this.#liveSettings.problem,
      ...this.#workers.flatMap(({ problems }) => problems),
      this.#outbox.sendLoop.problem && `mirror: ${this.#outbox.sendLoop.problem}`,
      this.#page.problem && `page: ${this.#page.problem}`,
    ].flatMap((problem) => problem || []);
    return {
      pid: Deno.pid,
      version: VERSION,
      socket: this.endpoint.path,
      transports: MESSENGER_NAMES.filter((name) => this.#settings.current?.[name]),
      pending: openQuestions(journal).length,
      outbox: outboxSize(journal),
      page: this.#page.url,
      page_problem: this.#page.problem,
      foreground: this.options.isInBackground ? undefined : true,
      started_at: utcTime(this.#started),
      uptime: formatDuration(Math.floor(journal.clock.now() - this.#started)),
      problems: problems.length > 0 ? problems : undefined,
    };
  }

  #take(frame: JsonObject, client: DaemonClient): void {
    const request = readDaemonRequest(frame);
    if (!request) return;
    switch (request.op) {
      case "watch":
        this.#askers.add(client, request.question);
        this.#settings.markStale();
        break;
      case "listen":
        this.#watchers.add(client);
        this.#settings.markStale();
        break;
      case "status":
        client.send({ status: this.#status() });
        break;
      case "stop":
        client.send({ status: this.#status() });
        for (const each of this.endpoint.clients) each.send({ event: "stopped" });
        this.#closing.abort();
        break;
      case "leave":
        client.send({ status: this.#status() });
        this.#wasToldToLeave = true;
        this.#closing.abort();
        break;
      default:
        return this.#liveClients.take(request, client);
    }
    this.#wakeup.ring();
  }

  #tick(): void {
    const { journal } = this.options;
    reap(journal);
    this.#askers.tick();
    this.#taskNotices.tick(this.#settings.current);
    for (const worker of this.#workers) worker.tick(worker.name === "telegram" && this.#takesCommands);
    this.#relays.tick();
    tickPageDeliveries(journal, this.#page.problem);
    this.#outbox.tick();
    this.#hub.tick();
    this.#push.tick(this.#settings.current);
    this.#keepIndex();
  }

  /** What keeps this daemon from being replaced, whatever is open. */
  #handoverBlocker(): string | undefined {
    if (!this.options.isInBackground) return "it runs in the foreground, or as a service";
    if (this.#watchers.size > 0) return '"hail telegram watch" runs';
    if (this.#hub.isSharing) return "a live session is shared";
  }

  #isIdle(): boolean {
    // No agent starts the daemon, so the sessions that a setting shares must find one.
    const { share } = this.#liveSettings.current;
    const awaitsSessions = typeof share === "boolean" ? share : share.length > 0;
    const isBusy = this.#askers.questions.length + this.#watchers.size > 0 || this.#relays.isBusy ||
      this.#outbox.sendLoop.isBusy || this.#taskNotices.isBusy ||
      this.#hub.isSharing || awaitsSessions || this.#liveClients.isBusy || this.#page.isOn ||
      this.#workers.some(({ isBusy }) => isBusy);
    if (isBusy) this.#busyAt = performance.now();
    const limit = this.#settings.current?.idleSeconds ?? this.options.idleSeconds;
    return limit > 0 && performance.now() - this.#busyAt > limit * 1000;
  }

  async #tickUntilEnd(): Promise<DaemonEnding> {
    const stop = AbortSignal.any([this.options.signal, this.#closing.signal]);
    let lastFault: string | undefined;
    for (; !stop.aborted; await this.#wakeup.wait(TICK_MS, stop)) {
      if (this.options.journal.isDisplaced) return "journalGone";
      if (!this.endpoint.isOwn) return "lockGone";
      try {
        await Promise.all([this.#settings.refresh(), this.#liveSettings.refresh()]);
        this.#tick();
        await this.#page.tick();
        if (await this.endpoint.restoreSocket()) {
          this.#log.write("warn", "its socket was deleted, so it has made another");
        }
        const { questions } = this.#askers;
        if (mustHandOver(this.#workers, questions, this.#handoverBlocker(), this.options)) {
          return "otherSettings";
        }
        if (!stop.aborted && this.#isIdle()) return "idle";
      } catch (error) {
        if (lastFault !== messageOf(error)) this.#log.write("error", lastFault = messageOf(error));
      }
    }
    return this.#wasToldToLeave ? "replaced" : "stopped";
  }

  /** Resolves to true if the daemon ended for being idle, with nothing left to post. */
  async run(): Promise<boolean> {
    await Promise.all([this.#settings.refresh(), this.#liveSettings.refresh()]);
    const { environment, warn } = this.#sharedServices("cli");
    const drivers = await startDrivers({ host: this.#hub, environment, warn });
    this.endpoint.serve(
      (frame, client) => drivers.take(frame, client) || this.#take(frame, client),
      (client) => {
        this.#askers.delete(client);
        this.#watchers.delete(client);
        this.#wakeup.ring();
      },
    );
    this.#log.write("info", `started as process ${Deno.pid}, hail ${VERSION}`);
    this.options.onReady?.();
    const ending = await this.#tickUntilEnd();
    const { words, needsSuccessor } = DAEMON_ENDINGS[ending];
    const isDrained = ending === "idle" && !this.#outbox.sendLoop.isBlocked;
    this.#log.write("info", ending === "stopped" ? "stopped" : `stopped, ${words}`);
    this.#closing.abort();
    await Promise.all([this.#page.close(), this.#hub.close(), drivers.close()]);
    await this.#close();
    // A service manager starts a process again only if it has failed.
    if (needsSuccessor && !this.options.isInBackground) {
      throw new HailError(
        "temporary",
        `the daemon ended, ${words}. To start it again: hail daemon run`,
      );
    }
    return isDrained;
  }

  async #close(): Promise<void> {
    const finished = Promise.all([
      this.#relays.finished(),
      this.#taskNotices.finished(),
      ...this.#workers.map((worker) => worker.close()),
      this.#outbox.sendLoop.finished(),
      this.#push.close(),
    ]);
    await settlesWithin(finished, LAST_SENDS_MS);
    this.#closed.abort();
    await Promise.all([finished, this.#runner.close()]);
    await this.endpoint.close();
  }
}

/** Runs until it is stopped or idle. Resolves at once if this home has a daemon that it does not replace. */
export async function runDaemon(options: DaemonOptions): Promise<void> {
  options.journal.limitWaiting(LOCK_WAIT_MS);
  for (;;) {
    const endpoint = await Endpoint.claim(options.environment, options.signal) ??
      (options.takesOver ? await takeOver(options.environment, options.signal) : undefined);
    if (!endpoint) return options.onReady?.();
    // A call that saw the lock still held has left its post, or its task, for this process to find.
    if (!await new Daemon(endpoint, options).run()) return;
    if (!hasPosts(options.journal) && !isNoticeOwed(options.journal)) return;
  }
}
