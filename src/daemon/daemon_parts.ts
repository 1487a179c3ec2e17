import { settlesWithin } from "../base/async.ts";
import { ConfigWatcher } from "../config/agents_file.ts";
import { loadConfig } from "../config/config.ts";
import { type HumanSettings, loadHumanSettings } from "../config/human.ts";
import { type LiveSettings, loadLiveSettings, readLiveSettings, sharesFolder } from "../config/live.ts";
import type { Face, Services } from "../core/services.ts";
import { LiveHub } from "../live/hub.ts";
import type { Telegram } from "../messengers/telegram/telegram.ts";
import { Runner } from "../runner/runner.ts";
import { EXTENSIONS } from "../setup/extensions.ts";
import { tickPageDeliveries } from "../store/page_delivery.ts";
import { reap } from "../store/reap.ts";
import { indexUpkeep } from "../store/search/index_upkeep.ts";
import { PageHost } from "../web/page_host.ts";
import { Askers } from "./askers.ts";
import type { DaemonContext } from "./daemon_context.ts";
import type { DaemonClient } from "./endpoint.ts";
import { LiveClients } from "./live_clients.ts";
import { MessengerWorker } from "./messenger_worker.ts";
import { Outbox } from "./outbox.ts";
import { PushWorker } from "./push_worker.ts";
import { Relays } from "./relays.ts";
import { TaskNotices } from "./task_notices.ts";
import { TelegramCommands } from "./telegram_commands.ts";

/** How long a send that is under way may take to finish when the daemon ends. */
const LAST_SENDS_MS = 3000;

/** The daemon's parts, wired to each other and to the settings. */
export class DaemonParts {
  readonly hub: LiveHub;
  readonly liveClients: LiveClients;
  readonly page: PageHost;
  readonly workers: readonly MessengerWorker[];
  readonly outbox: Outbox;
  readonly askers: Askers;
  /** The clients that run `hail telegram watch`. */
  readonly watchers = new Set<DaemonClient>();
  readonly settings: ConfigWatcher<HumanSettings | undefined>;
  readonly #liveSettings: ConfigWatcher<LiveSettings>;
  readonly #closed = new AbortController();
  readonly #runner: Runner;
  readonly #push: PushWorker;
  readonly #keepIndex: () => void;
  readonly #relays: Relays;
  readonly #taskNotices: TaskNotices;

  constructor(readonly given: Omit<DaemonContext, "closed" | "refreshSettings">) {
    const { environment, journal, onChange } = given;
    this.#runner = new Runner(environment);
    this.#keepIndex = indexUpkeep(journal, (problem) => this.given.log.write("warn", problem));
    this.settings = new ConfigWatcher<HumanSettings | undefined>(
      environment,
      undefined,
      () => this.#loadSettings(),
      (problem) => this.given.log.write("error", problem),
    );
    this.#liveSettings = new ConfigWatcher(
      environment,
      readLiveSettings(),
      () => loadLiveSettings(environment),
    );
    const context: DaemonContext = {
      ...given,
      refreshSettings: () => this.settings.refresh(),
      closed: this.#closed.signal,
    };
    const telegram = new MessengerWorker(
      "telegram",
      context,
      (opened) => this.#addCommands(opened as Telegram),
    );
    this.workers = [telegram, new MessengerWorker("discord", context), new MessengerWorker("ntfy", context)];
    this.askers = new Askers(journal, this.workers);
    this.outbox = new Outbox(telegram, context);
    const isMirrored = (): boolean => this.settings.current?.mirrors === true;
    this.hub = new LiveHub(this.#sharedServices("cli"), {
      isMirrored,
      sharesFolder: (dir) => sharesFolder(this.#liveSettings.current, dir, environment),
    });
    this.hub.watch(({ kind }) => kind === "entries" && isMirrored() && onChange());
    this.liveClients = new LiveClients(this.hub, context.closing);
    this.#push = new PushWorker(context, this.hub);
    this.#relays = new Relays(this.#sharedServices("cli"), context.closing);
    this.#taskNotices = new TaskNotices(this.#sharedServices("cli"), this.#relays);
    const sharedServices = this.#sharedServices("page");
    this.page = new PageHost({
      journal,
      hub: this.hub,
      services: async () => ({ ...sharedServices, config: await loadConfig(environment) }),
      approveVia: () => this.settings.current?.approveVia ?? [],
      onChange,
      warn: sharedServices.warn,
    });
  }

  async #loadSettings(): Promise<HumanSettings> {
    const settings = await loadHumanSettings(this.given.environment);
    this.given.log.level = settings.logLevel;
    const [hasTelegramChanged] = this.workers.map((worker) => worker.configure(settings));
    if (hasTelegramChanged) this.outbox.sendLoop.retryNow();
    return settings;
  }

  #sharedServices(face: Face): Omit<Services, "config"> {
    const { environment, journal } = this.given;
    const warn = (message: string): void => this.given.log.write("warn", message);
    return { environment, runner: this.#runner, journal: () => journal, face, warn, extensions: EXTENSIONS };
  }

  /** Whether text from Telegram is wanted though no question is open. */
  get #takesCommands(): boolean {
    const { mirrors, telegram } = this.settings.current ?? {};
    return this.watchers.size > 0 ||
      (mirrors === true && telegram?.allowedUsers.length !== 0 && this.hub.isSharing);
  }

  #addCommands(telegram: Telegram): void {
    const services = async (): Promise<Services> => ({
      ...this.#sharedServices("telegram"),
      // What was asked from Telegram is answered there, even with the mirror off.
      config: { ...await loadConfig(this.given.environment), mirror: { hasToken: true } },
    });
    const isWatched = (): boolean => this.watchers.size > 0;
    telegram.commands = new TelegramCommands(telegram.settings, services, isWatched, this.hub);
  }

  async refreshSettings(): Promise<void> {
    await Promise.all([this.settings.refresh(), this.#liveSettings.refresh()]);
  }

  tick(): void {
    const { journal } = this.given;
    reap(journal);
    this.askers.tick();
    this.#taskNotices.tick(this.settings.current);
    for (const worker of this.workers) worker.tick(worker.name === "telegram" && this.#takesCommands);
    this.#relays.tick();
    tickPageDeliveries(journal, this.page.problem);
    this.outbox.tick();
    this.hub.tick();
    this.#push.tick(this.settings.current);
    this.#keepIndex();
  }

  get problems(): string[] {
    return [
      this.settings.problem ?? this.#liveSettings.problem,
      ...this.workers.flatMap(({ problems }) => problems),
      this.outbox.sendLoop.problem && `mirror: ${this.outbox.sendLoop.problem}`,
      this.page.problem && `page: ${this.page.problem}`,
    ].flatMap((problem) => problem || []);
  }

  get isBusy(): boolean {
    // No agent starts the daemon, so the sessions that a setting shares must find one.
    const { share } = this.#liveSettings.current;
    const awaitsSessions = typeof share === "boolean" ? share : share.length > 0;
    return this.askers.questions.length + this.watchers.size > 0 || this.#relays.isBusy ||
      this.outbox.sendLoop.isBusy || this.#taskNotices.isBusy ||
      this.hub.isSharing || awaitsSessions || this.liveClients.isBusy || this.page.isOn ||
      this.workers.some(({ isBusy }) => isBusy);
  }

  /** Lets the sends under way finish, for a while. */
  async close(): Promise<void> {
    const finished = Promise.all([
      this.#relays.finished(),
      this.#taskNotices.finished(),
      ...this.workers.map((worker) => worker.close()),
      this.outbox.sendLoop.finished(),
      this.#push.close(),
    ]);
    await settlesWithin(finished, LAST_SENDS_MS);
    this.#closed.abort();
    await Promise.all([finished, this.#runner.close()]);
  }
}
