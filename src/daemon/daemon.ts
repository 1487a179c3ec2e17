// The daemon holds only what must stay connected. All that it knows is in the journal, so it may be killed at any time.

import { Wakeup } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/text/json.ts";
import { formatDuration, utcTime } from "../base/text/times.ts";
import type { Environment } from "../config/environment.ts";
import { MESSENGER_NAMES } from "../config/messengers.ts";
import { type DaemonStatus, readDaemonRequest } from "../ipc/protocol.ts";
import { startDrivers } from "../live/drivers/drivers.ts";
import { VERSION } from "../runner/self.ts";
import type { Journal } from "../store/journal.ts";
import { hasPosts, outboxSize } from "../store/outbox.ts";
import { openQuestions } from "../store/questions.ts";
import { isNoticeOwed } from "../store/task_notices.ts";
import { DaemonParts } from "./daemon_parts.ts";
import { DAEMON_ENDINGS, type DaemonEnding } from "./endings.ts";
import { type DaemonClient, Endpoint } from "./endpoint.ts";
import { mustHandOver } from "./handover.ts";
import { Log } from "./log.ts";
import { takeOver } from "./take_over.ts";

const TICK_MS = 500;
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

/** One daemon's life: it serves clients and ticks its parts, until it has a reason to end. */
class Daemon {
  readonly #started: number;
  readonly #wakeup = new Wakeup();
  readonly #closing = new AbortController();
  readonly #log: Log;
  readonly #parts: DaemonParts;
  /** By `performance.now`. */
  #busyAt = performance.now();
  #wasToldToLeave = false;

  constructor(readonly endpoint: Endpoint, readonly options: DaemonOptions) {
    const { environment, journal, echo } = options;
    this.#started = journal.clock.now();
    this.#log = new Log(`${journal.home}/daemon.log`, journal.clock, echo);
    this.#parts = new DaemonParts({
      environment,
      journal,
      log: this.#log,
      onChange: this.#wakeup.ring,
      closing: this.#closing.signal,
    });
  }

  #status(): DaemonStatus {
    const { journal } = this.options;
    const { problems } = this.#parts;
    return {
      pid: Deno.pid,
      version: VERSION,
      socket: this.endpoint.path,
      transports: MESSENGER_NAMES.filter((name) => this.#parts.settings.current?.[name]),
      pending: openQuestions(journal).length,
      outbox: outboxSize(journal),
      live_asks: this.#parts.liveClients.asks || undefined,
      page: this.#parts.page.url,
      page_problem: this.#parts.page.problem,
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
        this.#parts.askers.add(client, request.question);
        this.#parts.settings.markStale();
        break;
      case "listen":
        this.#parts.watchers.add(client);
        this.#parts.settings.markStale();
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
        return this.#parts.liveClients.take(request, client);
    }
    this.#wakeup.ring();
  }

  /** What keeps this daemon from being replaced, whatever is open. */
  #handoverBlocker(): string | undefined {
    if (!this.options.isInBackground) return "it runs in the foreground, or as a service";
    if (this.#parts.watchers.size > 0) return '"hail telegram watch" runs';
    if (this.#parts.hub.isSharing) return "a live session is shared";
  }

  #isIdle(): boolean {
    if (this.#parts.isBusy) this.#busyAt = performance.now();
    const limit = this.#parts.settings.current?.idleSeconds ?? this.options.idleSeconds;
    return limit > 0 && performance.now() - this.#busyAt > limit * 1000;
  }

  async #tickUntilEnd(): Promise<DaemonEnding> {
    const stop = AbortSignal.any([this.options.signal, this.#closing.signal]);
    let lastFault: string | undefined;
    for (; !stop.aborted; await this.#wakeup.wait(TICK_MS, stop)) {
      if (this.options.journal.isDisplaced) return "journalGone";
      if (!this.endpoint.isOwn) return "lockGone";
      try {
        await this.#parts.refreshSettings();
        this.#parts.tick();
        await this.#parts.page.tick();
        if (await this.endpoint.restoreSocket()) {
          this.#log.write("warn", "its socket was deleted, so it has made another");
        }
        const { questions } = this.#parts.askers;
        if (mustHandOver(this.#parts.workers, questions, this.#handoverBlocker(), this.options)) {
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
    await this.#parts.refreshSettings();
    const { environment } = this.options;
    const warn = (message: string): void => this.#log.write("warn", message);
    const drivers = await startDrivers({ host: this.#parts.hub, environment, warn });
    this.endpoint.serve(
      (frame, client) => drivers.take(frame, client) || this.#take(frame, client),
      (client) => {
        this.#parts.askers.delete(client);
        this.#parts.watchers.delete(client);
        this.#wakeup.ring();
      },
    );
    this.#log.write("info", `started as process ${Deno.pid}, hail ${VERSION}`);
    this.options.onReady?.();
    const ending = await this.#tickUntilEnd();
    const { words, needsSuccessor } = DAEMON_ENDINGS[ending];
    const isDrained = ending === "idle" && !this.#parts.outbox.sendLoop.isBlocked;
    this.#log.write("info", ending === "stopped" ? "stopped" : `stopped, ${words}`);
    this.#closing.abort();
    await Promise.all([this.#parts.page.close(), this.#parts.hub.close(), drivers.close()]);
    await this.#parts.close();
    await this.endpoint.close();
    // A service manager starts a process again only if it has failed.
    if (needsSuccessor && !this.options.isInBackground) {
      throw new HailError(
        "temporary",
        `the daemon ended, ${words}. To start it again: hail daemon run`,
      );
    }
    return isDrained;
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
