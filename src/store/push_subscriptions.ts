// How each paired device is rung, and what it has been told. It is all in the device's row, and so goes with it.

import type { Journal } from "./journal.ts";
import { masked } from "./messages.ts";

/** As a browser gives it. Nobody can push to it without hail's VAPID key, which is not in the journal. */
export interface WebPushSubscription {
  readonly endpoint: string;
  readonly keys: { readonly p256dh: string; readonly auth: string };
}

/** `told`: pushed, perhaps pushed, or shown on the device's page. `refused` lasts until the subscription changes. */
type AlertMark = "told" | "refused";

export interface DeviceAlerts {
  readonly id: string;
  readonly name: string;
  /** When the person turned alerts on. Absent while they are off. */
  readonly since?: number;
  /** Also absent once its service has dropped it, until the browser gives another. */
  readonly subscription?: WebPushSubscription;
  readonly isTextShown: boolean;
  /** Why the last push failed. */
  readonly problem?: string;
  /** By each alert's key. */
  readonly marks: Readonly<Record<string, AlertMark>>;
}

export type RingableDevice = DeviceAlerts & Required<Pick<DeviceAlerts, "since" | "subscription">>;

const ALERTS = `SELECT id, name, alerts_since AS since, push_subscription AS subscriptionJson,
  is_text_pushed AS isTextShown, push_problem AS problem, alert_marks AS marksJson FROM devices`;

/** Of every device, oldest first. */
export function listDeviceAlerts(journal: Journal): DeviceAlerts[] {
  return journal.all(`${ALERTS} ORDER BY paired`);
}

export function readDeviceAlerts(journal: Journal, device: string): DeviceAlerts | undefined {
  return journal.get(`${ALERTS} WHERE id = ?`, device);
}

export function ringableDevices(journal: Journal): RingableDevice[] {
  return journal.all(`${ALERTS} WHERE push_subscription IS NOT NULL`);
}

/** Whether the device can be rung, for a person. */
export function alertsLine({ subscription, problem }: DeviceAlerts): string {
  if (problem) return `alerts fail: ${problem}`;
  return subscription ? "alerts on" : "alerts off";
}

/** Turns alerts on, or renews the subscription. A browser that was paired twice is rung only as its newer device. */
export function saveSubscription(journal: Journal, device: string, subscription: WebPushSubscription): void {
  journal.transaction(() => {
    const twins = "SELECT id FROM devices WHERE id != ? AND push_subscription ->> 'endpoint' = ?";
    for (const twin of journal.column(twins, device, subscription.endpoint)) turnAlertsOff(journal, twin);
    const sql = `UPDATE devices SET push_subscription = :subscription, push_problem = NULL,
        alerts_since = coalesce(alerts_since, :now),
        alert_marks = (SELECT json_group_object(key, value) FROM json_each(alert_marks) WHERE value = 'told')
      WHERE id = :device AND push_subscription IS NOT :subscription`;
    journal.run(sql, { device, subscription, now: journal.clock.now() });
  });
}

export function turnAlertsOff(journal: Journal, device: string): void {
  const sql = `UPDATE devices SET alerts_since = NULL, push_subscription = NULL, push_problem = NULL,
    alert_marks = '{}' WHERE id = ?`;
  journal.run(sql, device);
}

export function setTextShown(journal: Journal, device: string, isShown: boolean): void {
  journal.run("UPDATE devices SET is_text_pushed = ? WHERE id = ?", isShown, device);
}

/** What came of a push. `isGone`: the service no longer knows the subscription. */
export interface PushReport {
  readonly problem?: string;
  readonly isGone?: boolean;
}

/** Does nothing if the browser has given another subscription while the push was on its way. */
export function recordPush(journal: Journal, device: RingableDevice, { problem, isGone }: PushReport): void {
  const sql = `UPDATE devices SET push_problem = ?, push_subscription = iif(?, NULL, push_subscription)
    WHERE id = ? AND push_subscription ->> 'endpoint' = ?`;
  journal.run(sql, problem && masked(problem), isGone, device.id, device.subscription.endpoint);
}

/** Without `mark`, the alerts are due again. */
export function markAlerts(
  journal: Journal,
  device: string,
  keys: readonly string[],
  mark?: AlertMark,
): void {
  const sql = `UPDATE devices SET alert_marks = json_patch(alert_marks, :patch)
    WHERE id = :device AND alerts_since IS NOT NULL AND alert_marks != json_patch(alert_marks, :patch)`;
  journal.run(sql, { device, patch: Object.fromEntries(keys.map((key) => [key, mark ?? null])) });
}

/** A question or a notice that goes by the page. A notice has no timeout. */
export interface PageItem {
  readonly id: string;
  readonly created: number;
  readonly timeoutSeconds?: number;
}

/** The open questions, and the notices from after `since` that the person has yet to see. Oldest first. */
export function pageItems(journal: Journal, since: number): PageItem[] {
  const sql = `SELECT id, created, request ->> 'timeoutSeconds' AS timeoutSeconds
    FROM questions CROSS JOIN deliveries ON question = id
    WHERE ended IS NULL AND kind != 'notice' AND transport = 'page'
    UNION ALL SELECT id, created, NULL FROM decisions INDEXED BY notices_on_page
    WHERE on_page_until > ? AND created > ? ORDER BY created`;
  return journal.all(sql, journal.clock.now(), since);
}
