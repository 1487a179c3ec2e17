import { pause } from "../base/async.ts";
import type { HumanSettings } from "../config/human.ts";
import { isAway } from "../decisions/away_status.ts";
import { routeUnder } from "../decisions/channel.ts";
import { TERMINAL_HEAD_START_MS } from "../decisions/follow_presence.ts";
import type { LiveHub } from "../live/hub.ts";
import { MessengerError } from "../messengers/messenger.ts";
import { recordPageOpen } from "../store/page_delivery.ts";
import { markAlerts, recordPush, type RingableDevice, ringableDevices } from "../store/push_subscriptions.ts";
import { type Alert, currentAlerts, pushedAlert } from "../web/alerts.ts";
import type { DaemonContext } from "./daemon_context.ts";
import { RetryLoop } from "./retry_loop.ts";

/** Time for a page that is being looked at to say that it shows the card, so that its device does not ring. */
const OPEN_PAGE_MS = 1000;

/** Rings the paired devices that have alerts on, once for each alert. */
export class PushWorker {
  /** By endpoint, so that a service which is down holds up no other, and a new subscription starts afresh. */
  readonly #loops = new Map<string, { readonly loop: RetryLoop; readonly stop: AbortController }>();
  /** When each alert was first found, by `performance.now`. */
  #foundAt = new Map<string, number>();
  #due: readonly Alert[] = [];

  constructor(readonly context: DaemonContext, readonly hub: LiveHub) {}

  /** Somebody who has not said that they are away may be at the terminal, which then has a head start. */
  #findDue(alerts: readonly Alert[], settings: HumanSettings | undefined): Alert[] {
    const { environment } = this.context;
    const now = performance.now();
    this.#foundAt = new Map(alerts.map(({ key }) => [key, this.#foundAt.get(key) ?? now]));
    if (alerts.length === 0) return [];
    const isOpen = settings &&
      routeUnder(settings.channel ?? "messenger", "config", environment).channel === "messenger";
    const presenceMs = !isOpen ? Infinity : isAway(environment) ? OPEN_PAGE_MS : TERMINAL_HEAD_START_MS;
    return alerts.filter(({ key, followsPresence }) =>
      now - this.#foundAt.get(key)! >= (followsPresence ? presenceMs : OPEN_PAGE_MS)
    );
  }

  #nextFor({ marks, since }: RingableDevice): Alert | undefined {
    return this.#due.find(({ key, created = Infinity }) => !marks[key] && created >= since);
  }

  #loopFor({ name, subscription: { endpoint } }: RingableDevice): RetryLoop {
    if (!this.#loops.has(endpoint)) {
      const stop = new AbortController();
      const closing = AbortSignal.any([this.context.closing, stop.signal]);
      const loop: RetryLoop = new RetryLoop(
        `alerts to ${name}`,
        { ...this.context, closing },
        () => this.#step(endpoint, loop),
      );
      this.#loops.set(endpoint, { loop, stop });
    }
    return this.#loops.get(endpoint)!.loop;
  }

  /** `settings` is absent while they cannot be read. */
  tick(settings: HumanSettings | undefined): void {
    const { journal } = this.context;
    const devices = ringableDevices(journal);
    for (const [endpoint, { stop }] of this.#loops) {
      if (devices.some(({ subscription }) => subscription.endpoint === endpoint)) continue;
      stop.abort();
      this.#loops.delete(endpoint);
    }
    if (devices.length === 0) return;
    const { alerts, keys } = currentAlerts(this.hub, settings?.approveVia.includes("phone") === true);
    this.#due = this.#findDue(alerts, settings);
    for (const device of devices) {
      const over = Object.keys(device.marks).filter((key) => !keys.has(key));
      if (over.length > 0) markAlerts(journal, device.id, over);
      if (this.#nextFor(device)) this.#loopFor(device).start();
    }
  }

  /** Makes one push. */
  async #step(endpoint: string, loop: RetryLoop): Promise<boolean> {
    const { journal, closed, log, onChange } = this.context;
    const { preparePush } = await import("../messengers/web_push.ts");
    const device = ringableDevices(journal).find(({ subscription }) => subscription.endpoint === endpoint);
    const alert = device && this.#nextFor(device);
    if (!device || !alert) return false;
    const { key, keepSeconds } = alert;
    const data = pushedAlert(alert, device.isTextShown);
    const send = await preparePush(journal, device.subscription, { data, keepSeconds });
    // Marked first, so that a daemon which is killed meanwhile is not followed by a second push.
    markAlerts(journal, device.id, [key], "told");
    const result = await send(closed);
    const { state, problem = "", waitSeconds = 0, isGone } = result;
    await loop.record(() =>
      journal.transaction(() => {
        recordPush(journal, device, result);
        if (state === "accepted") recordPageOpen(journal, [key]);
        else if (state === "refused") markAlerts(journal, device.id, [key], state);
        else if (state === "unavailable") markAlerts(journal, device.id, [key]);
      })
    );
    onChange();
    if (state === "unavailable" && !isGone) {
      await pause(waitSeconds * 1000, loop.context.closing);
      throw new MessengerError("unavailable", problem);
    }
    log.write(problem ? "warn" : "info", `${loop.name}: ${key} ${state}${problem && `: ${problem}`}`);
    return true;
  }

  async close(): Promise<void> {
    await Promise.all(this.#loops.values().map(({ loop }) => loop.finished()));
  }
}
