import { HailError } from "../../base/errors.ts";
import { localTime, utcTime } from "../../base/text/times.ts";
import { type Device, listDevices, pageSettings, revokeDevice } from "../../live/devices.ts";
import type { JsonFlags } from "../catalog/flags.ts";
import { jsonLine } from "../json_line.ts";
import type { Session } from "../session.ts";

function deviceJson({ id, name, paired, seen }: Device): string {
  return jsonLine({ id, name, paired: utcTime(paired), seen: utcTime(seen) });
}

function deviceLine({ id, name, paired, seen }: Device): string {
  return `${id}  paired ${localTime(paired)}  seen ${localTime(seen)}  ${name}`;
}

function list({ terminal, journal }: Session, asJson: boolean): void {
  const devices = listDevices(journal());
  for (const device of devices) terminal.print(asJson ? deviceJson(device) : deviceLine(device));
  if (asJson) return;
  if (devices.length === 0) terminal.remark("no phone is paired. Pair one with: hail pair");
  else terminal.remark(`the page is at ${pageSettings(journal())?.url}`);
}

async function revoke(session: Session, id: string, asJson: boolean): Promise<void> {
  await session.checkAccess("all", "devices revoke");
  const journal = session.journal();
  const device = revokeDevice(journal, id);
  const rest = pageSettings(journal) ? "" : " No other is paired, so the page is off.";
  session.terminal.print(asJson ? deviceJson(device) : `${device.name} (${id}) is revoked.${rest}`);
}

export async function run(
  session: Session,
  { json = false }: JsonFlags,
  verb?: string,
  id?: string,
): Promise<void> {
  if (verb === undefined) return list(session, json);
  if (verb === "revoke" && id !== undefined) return await revoke(session, id, json);
  throw new HailError("usage", "say hail devices to list them, or hail devices revoke ID.");
}
