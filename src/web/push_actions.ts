// What a page and its service worker can do about their own device's alerts.

import type { JsonObject } from "../base/text/json.ts";
import { vapidKey } from "../messengers/vapid_key.ts";
import type { Device } from "../store/devices.ts";
import {
  readDeviceAlerts,
  recordPush,
  ringableDevices,
  saveSubscription,
  setTextShown,
  turnAlertsOff,
} from "../store/push_subscriptions.ts";
import type { PageContext } from "./page_context.ts";
import type { AlertSettings, PushedAlert } from "./push_wire.ts";
import { HttpRefusal } from "./requests.ts";

const TEST: PushedAlert = {
  title: "Alerts work",
  body: "hail can ring this device.",
  route: "#/settings",
  tag: "test",
};
const TEST_SECONDS = 60;

type AlertAction = (body: JsonObject, device: Device) => Promise<AlertSettings>;

/** Each answers with the device's settings as they then are. */
export function pushActions({ journal }: PageContext): Readonly<Record<string, AlertAction>> {
  async function settingsOf({ id }: Device): Promise<AlertSettings> {
    const { publicKey: key } = await vapidKey(journal.home);
    const { since, subscription, isTextShown = false, problem } = readDeviceAlerts(journal, id) ?? {};
    return { key, isOn: since !== undefined, endpoint: subscription?.endpoint, isTextShown, problem };
  }

  /** A renewal, which a browser makes by itself, never turns alerts on. */
  async function subscribe({ subscription: given, isRenewal }: JsonObject, device: Device): Promise<void> {
    const subscription = await (await import("../messengers/web_push.ts")).readSubscription(given);
    if (!subscription) {
      throw new HttpRefusal(
        400,
        "hail cannot push to this browser: it gave no https endpoint with valid keys.",
      );
    }
    if (isRenewal && readDeviceAlerts(journal, device.id)?.since === undefined) return;
    saveSubscription(journal, device.id, subscription);
  }

  async function test(_: JsonObject, { id }: Device): Promise<void> {
    const device = ringableDevices(journal).find((ringable) => ringable.id === id);
    if (!device) throw new HttpRefusal(409, "Alerts are off on this device. Turn them on first.");
    const { preparePush } = await import("../messengers/web_push.ts");
    const send = await preparePush(journal, device.subscription, { data: TEST, keepSeconds: TEST_SECONDS });
    recordPush(journal, device, await send(new AbortController().signal));
  }

  const answering =
    (act: (body: JsonObject, device: Device) => unknown): AlertAction => async (body, device) => {
      await act(body, device);
      return await settingsOf(device);
    };
  return {
    "alerts": (_, device) => settingsOf(device),
    "alerts-on": answering(subscribe),
    "alerts-off": answering((_, { id }) => turnAlertsOff(journal, id)),
    "alerts-text": answering(({ isShown }, { id }) => setTextShown(journal, id, isShown === true)),
    "alerts-test": answering(test),
  };
}
