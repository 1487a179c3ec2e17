// @ts-check
// This browser's side of Web Push: its service worker, and its subscription.
/** @import { AlertSettings } from "../push_wire.ts" */

import { request } from "./api.js";

const WORKER = "/worker.js";
/** A browser that cannot reach its push service never answers. */
const SUBSCRIBING_LIMIT_MS = 20_000;

/** The CSP allows this one policy, once. It makes the worker's address and nothing else. */
const policy = Reflect.get(globalThis, "trustedTypes")?.createPolicy("hail-worker", {
  createScriptURL: () => WORKER,
});

/** What keeps this browser from ringing, if anything does. */
export function obstacle() {
  if (!isSecureContext) return "insecure";
  if ("PushManager" in globalThis && "Notification" in globalThis && navigator.serviceWorker) {
    return Notification.permission === "denied" ? "blocked" : undefined;
  }
  // Only Apple's phones and tablets have `standalone`, and they push only to a page on the Home Screen.
  return Reflect.get(navigator, "standalone") === false ? "uninstalled" : "unsupported";
}

/** @param {string} action @param {object} body @returns {Promise<AlertSettings>} */
export async function alertAction(action, body = {}) {
  return await (await request(action, { method: "POST", body: JSON.stringify(body) })).json();
}

/** @param {PushSubscription} subscription @param {string} key */
function isFor({ options }, key) {
  const bytes = new Uint8Array(options.applicationServerKey ?? new ArrayBuffer(0));
  return String.fromCharCode(...bytes) === atob(key.replaceAll("-", "+").replaceAll("_", "/"));
}

/** @param {string} key @param {boolean} isFresh Whether the subscription that the browser has will not do. */
async function subscribe(key, isFresh) {
  await navigator.serviceWorker.register(policy?.createScriptURL("") ?? WORKER);
  const { pushManager } = await navigator.serviceWorker.ready;
  const current = await pushManager.getSubscription();
  if (current && !isFresh && isFor(current, key)) return current;
  await current?.unsubscribe();
  return await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
}

/** @param {AlertSettings} settings */
function subscriptionFor({ key, endpoint }) {
  const failure = "This browser could not reach its push service. Check its connection and its settings.";
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(failure)), SUBSCRIBING_LIMIT_MS);
    subscribe(key, !endpoint).then(resolve, (error) => reject(new Error(`${failure} (${error.message})`)));
  });
}

/** To be called straight from a tap, without which Safari does not ask for the permission. */
export async function turnOn() {
  if (await Notification.requestPermission() !== "granted") {
    throw new Error("Alerts stay off, since notifications were not allowed.");
  }
  return await alertAction("alerts-on", { subscription: await subscriptionFor(await alertAction("alerts")) });
}

export async function turnOff() {
  const settings = await alertAction("alerts-off");
  const registration = await navigator.serviceWorker?.getRegistration();
  registration?.pushManager.getSubscription().then((current) => current?.unsubscribe()).catch(() => {});
  return settings;
}

/** Tells hail what the browser has changed. A push that nobody would be shown must not count as delivered. */
async function reconcile() {
  const settings = await alertAction("alerts");
  if (!settings.isOn) return settings;
  if (obstacle() || Notification.permission !== "granted") return await alertAction("alerts-off");
  const subscription = await subscriptionFor(settings).catch((error) => error);
  if (subscription instanceof Error) return { ...settings, problem: subscription.message };
  if (subscription.endpoint === settings.endpoint) return settings;
  return await alertAction("alerts-on", { subscription, isRenewal: true });
}

/** @type {Promise<AlertSettings> | undefined} */
let reconciling;

/** The settings as they are now. One look runs at a time, since two could each make a subscription. */
export function alertSettings() {
  return reconciling ??= reconcile().finally(() => reconciling = undefined);
}

/** Has the worker take away the alerts of what no longer waits. */
export function tidyAlerts() {
  navigator.serviceWorker?.getRegistration().then((found) => found?.active?.postMessage("tidy")).catch(
    () => {},
  );
}

/** Follows taps on alerts, and keeps the subscription good each time that the page comes back. */
export function watchAlerts() {
  navigator.serviceWorker?.addEventListener("message", ({ data }) => location.hash = data.route);
  navigator.serviceWorker?.startMessages();
  const look = () => void (document.hidden || alertSettings().catch(() => {}));
  document.addEventListener("visibilitychange", look);
  look();
}
