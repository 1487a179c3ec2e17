// @ts-check
/// <reference no-default-lib="true" />
/// <reference lib="esnext" />
/// <reference lib="webworker" />
// The service worker. It shows pushes, and has no part in loading the page: nothing is cached.
/** @import { PushedAlert } from "../push_wire.ts" */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** Safari ends the subscription of a worker that shows nothing for a push. @type {PushedAlert} */
const UNREADABLE = { title: "hail", body: "Something waits for you.", route: "#/", tag: "hail" };

/** @param {{ json(): object } | null} data @returns {PushedAlert} */
function alertIn(data) {
  try {
    return { ...UNREADABLE, ...data?.json() };
  } catch {
    return UNREADABLE;
  }
}

/** @param {PushedAlert} alert */
function show({ title, body, route, tag }) {
  const options = { body, tag, renotify: true, data: route, icon: "/icon-192.png", badge: "/badge.png" };
  return worker.registration.showNotification(title, options);
}

/** A page that is open already goes there, and keeps what is being typed. @param {Notification} notification */
async function openRoute(notification) {
  notification.close();
  const route = String(notification.data).startsWith("#/") ? notification.data : "#/";
  const [page] = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  page?.postMessage({ route });
  if (!await page?.focus().catch(() => undefined)) await worker.clients.openWindow(`/${route}`);
}

/** @param {string} action @param {object} body */
async function post(action, body) {
  const options = { method: "POST", headers: { "x-hail-page": "1" }, body: JSON.stringify(body) };
  return await (await fetch(`/api/${action}`, options)).json();
}

/** If hail cannot be reached now, the page does this when it is next opened. @param {PushSubscription | null} given */
async function renew(given) {
  const { isOn, key } = await post("alerts", {});
  if (!isOn) return;
  const subscription = given ??
    await worker.registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await post("alerts-on", { subscription, isRenewal: true });
}

/**
 * Takes away the alerts of cards and sessions that no longer wait. No push can be sent only for this, since a browser
 * ends the subscription of a worker that shows nothing.
 * @param {string} [spared] The tag of an alert that has only just been shown.
 */
async function closeSettled(spared) {
  const shown = (await worker.registration.getNotifications())
    .filter(({ tag, data }) => tag !== spared && /^#\/(?:cards|sessions)\//.test(data));
  if (shown.length === 0) return;
  const { tags } = await post("alerts-standing", {}).catch(() => ({}));
  for (const alert of shown) if (tags?.includes(alert.tag) === false) alert.close();
}

worker.oninstall = () => worker.skipWaiting();
/** @param {PushEvent} event */
worker.onpush = (event) => {
  const alert = alertIn(event.data);
  event.waitUntil(show(alert).then(() => closeSettled(alert.tag)));
};
/** @param {ExtendableMessageEvent} event */
worker.onmessage = (event) => event.waitUntil(closeSettled());
/** @param {NotificationEvent} event */
worker.onnotificationclick = (event) => event.waitUntil(openRoute(event.notification));
/** @param {ExtendableEvent & { newSubscription: PushSubscription | null }} event */
worker.onpushsubscriptionchange = (event) => event.waitUntil(renew(event.newSubscription));
