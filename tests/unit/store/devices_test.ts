import assert from "node:assert/strict";
import { listDevices, openPairing, pairDevice, recogniseDevice } from "../../../src/store/devices.ts";
import { Journal } from "../../../src/store/journal.ts";
import { readDeviceAlerts, saveSubscription } from "../../../src/store/push_subscriptions.ts";
import { InProcessMachine } from "../../support/in_process.ts";

Deno.test("a browser that pairs again keeps its alerts, and its former secret opens nothing", async () => {
  await using machine = new InProcessMachine();
  const journal = new Journal(machine.path(".hail"), machine.clock);
  machine.defer(() => journal.close());
  const settings = { hostname: "127.0.0.1", port: 0, url: "http://127.0.0.1" };
  const pair = (name: string, secret?: string) =>
    pairDevice(journal, openPairing(journal, settings), name, secret)!;
  const [first, other] = [pair("Pixel"), pair("Tablet", "the secret of a revoked device")];
  const subscription = {
    endpoint: "https://127.0.0.1/push",
    expirationTime: null,
    keys: { p256dh: "k", auth: "a" },
  };
  saveSubscription(journal, first.device.id, subscription);
  assert.equal(pairDevice(journal, "a wrong code", "Pixel 9", first.secret), undefined);
  assert.deepEqual(recogniseDevice(journal, first.secret), first.device);

  const second = pair("Pixel 9", first.secret);
  assert.deepEqual(listDevices(journal).map(({ name }) => name).sort(), ["Pixel 9", "Tablet"]);
  assert.deepEqual(
    [first, second, other].map(({ secret }) => recogniseDevice(journal, secret)),
    [undefined, second.device, other.device],
  );
  assert.deepEqual(readDeviceAlerts(journal, second.device.id)!.subscription, subscription);
});
