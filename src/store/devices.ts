// The phones that may open the page. The journal holds only hashes of their secrets, and of the codes that pair them.

import { HailError } from "../base/errors.ts";
import { excerpt } from "../base/text/characters.ts";
import { plainText } from "../base/text/plain_text.ts";
import { sha256 } from "../base/text/sha256.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { followClock } from "./clock.ts";
import type { Journal } from "./journal.ts";
import { readMetaJson, writeMeta } from "./meta.ts";

export const CODE_SECONDS = 300;
/** Each write waits for the disk, so `seen` is only this exact. */
const SEEN_SECONDS = 60;
const DEVICE = "id, name, paired, seen";

export interface Device {
  readonly id: string;
  readonly name: string;
  readonly paired: number;
  readonly seen: number;
}

/** Where the page listens. */
export interface PageSettings {
  readonly hostname: string;
  readonly port: number;
  /** What a phone opens. */
  readonly url: string;
}

/** Undefined while the page is off. */
export function pageSettings(journal: Journal): PageSettings | undefined {
  return readMetaJson(journal, "page");
}

/** A code may be typed by hand, so its case, dashes and spaces do not count. */
function digestOf(code: string): string {
  return sha256(code.toLowerCase().replace(/[\s-]/g, ""));
}

/** Named after its code, so that whoever showed the code can tell which device used it. */
function deviceIdFor(code: string): string {
  return `d-${digestOf(code).slice(0, 8)}`;
}

/** Turns the page on, and returns a code that pairs one device. */
export function openPairing(journal: Journal, settings: PageSettings): string {
  const code = randomHex(20).replace(/(.{4})(?!$)/g, "$1-");
  journal.transaction(() => {
    writeMeta(journal, "page", settings);
    journal.insert("pairing_codes", { sha256: digestOf(code), expires: followClock(journal) + CODE_SECONDS });
  });
  return code;
}

export function closePairing(journal: Journal, code: string): void {
  journal.run("DELETE FROM pairing_codes WHERE sha256 = ?", digestOf(code));
  turnOffUnusedPage(journal);
}

type Pairing = { readonly device: Device; readonly secret: string };

/**
 * Uses the code up. Undefined if it is wrong, used or too old. A browser that has `formerSecret` pairs again:
 * its device gets a new id and secret, and keeps its alerts.
 */
export function pairDevice(
  journal: Journal,
  code: string,
  name: string,
  formerSecret = "",
): Pairing | undefined {
  return journal.transaction(() => {
    const sql = "DELETE FROM pairing_codes WHERE sha256 = ? AND expires > ?";
    if (journal.run(sql, digestOf(code), followClock(journal)).changes === 0) return undefined;
    const [secret, now] = [randomHex(64), journal.clock.now()];
    const device = {
      id: deviceIdFor(code),
      name: excerpt(plainText(name), 40) || "Phone",
      paired: now,
      seen: now,
    };
    const row = { ...device, secret_sha256: sha256(secret) };
    const renewal = `UPDATE devices SET (${Object.keys(row)}) = (?, ?, ?, ?, ?) WHERE secret_sha256 = ?`;
    const isRenewed = journal.run(renewal, ...Object.values(row), sha256(formerSecret)).changes > 0;
    if (!isRenewed) journal.insert("devices", row);
    return { device, secret };
  });
}

export function readDevice(journal: Journal, id: string): Device | undefined {
  return journal.get<Device>(`SELECT ${DEVICE} FROM devices WHERE id = ?`, id);
}

export function devicePairedBy(journal: Journal, code: string): Device | undefined {
  return readDevice(journal, deviceIdFor(code));
}

/** The device that holds `secret`, which thereby counts as seen. */
export function recogniseDevice(journal: Journal, secret: string): Device | undefined {
  const device = journal.get<Device>(`SELECT ${DEVICE} FROM devices WHERE secret_sha256 = ?`, sha256(secret));
  if (device && journal.clock.now() - device.seen > SEEN_SECONDS) {
    journal.run("UPDATE devices SET seen = ? WHERE id = ?", journal.clock.now(), device.id);
  }
  return device;
}

/** Oldest first. */
export function listDevices(journal: Journal): Device[] {
  return journal.all<Device>(`SELECT ${DEVICE} FROM devices ORDER BY paired`);
}

/** Throws `not_found`. */
export function revokeDevice(journal: Journal, id: string): Device {
  const device = journal.get<Device>(`DELETE FROM devices WHERE id = ? RETURNING ${DEVICE}`, id);
  if (!device) throw new HailError("not_found", `there is no device "${excerpt(id, 40)}". See: hail devices`);
  turnOffUnusedPage(journal);
  return device;
}

/** Nothing listens unless a device is paired, or still may be. */
export function turnOffUnusedPage(journal: Journal): void {
  const uses = "SELECT 1 FROM devices UNION ALL SELECT 1 FROM pairing_codes WHERE expires > ?";
  const isUnused = (): boolean => !journal.has(uses, followClock(journal));
  // The first look spares the daemon the write lock at every tick.
  if (!pageSettings(journal) || !isUnused()) return;
  journal.transaction(() => {
    if (!isUnused()) return;
    journal.run("DELETE FROM pairing_codes");
    journal.run("DELETE FROM meta WHERE key = 'page'");
  });
}
