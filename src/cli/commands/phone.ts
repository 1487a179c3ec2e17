// The commands that pair a phone with the page, and list or revoke the paired ones.

import { renderUnicodeCompact } from "uqr";
import { orAfter, until } from "../../base/async.ts";
import { HailError, usageError } from "../../base/errors.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { localTime, utcTime } from "../../base/text/times.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { checkIsPerson } from "../../core/origin.ts";
import { isTailnet } from "../../http/address.ts";
import { askDaemon } from "../../ipc/client.ts";
import {
  closePairing,
  CODE_SECONDS,
  type Device,
  devicePairedBy,
  listDevices,
  openPairing,
  type PageSettings,
  pageSettings,
  revokeDevice,
} from "../../store/devices.ts";
import { alertsLine, type DeviceAlerts, readDeviceAlerts } from "../../store/push_subscriptions.ts";
import { choosePageSettings, directUrl } from "../../web/page_address.ts";
import { defineCommand, flag, JSON_FLAG } from "../command.ts";
import type { CliContext } from "../context.ts";
import { canConfirmHere, confirmHere, PLATFORM_REMARK } from "../typed_confirmation.ts";
import { startDaemon } from "./daemon.ts";

/** The blocks are the code's light parts. Their colours are fixed, since some cameras cannot read a negative. */
function qrCode(text: string, hasColours: boolean): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return hasColours ? code.replace(/^.+$/gm, "\x1b[97;40m$&\x1b[0m") : code;
}

const LISTENING_LIMIT_SECONDS = 15;

/** A paired phone can approve, so pairing one takes what an approval takes. */
async function isConfirmed(cli: CliContext, { url }: PageSettings, signal: AbortSignal): Promise<boolean> {
  const { environment } = cli;
  const title = "Pair a phone?";
  const text = `A phone that is paired at ${url} acts as you on ${Deno.hostname()}.\n` +
    "It reads your threads and shared sessions, prompts agents, and answers their questions.";
  const { askForApproval } = await import("../../decisions/approvals/approval_question.ts");
  if (!(await loadHumanSettings(environment)).approveVia.includes("terminal")) {
    cli.terminal.remark("approve_via leaves out the terminal, so confirm this on your phone.");
    const question = { title, text, yes: "Pair", asker: "hail", thread: `t-${randomHex(8)}` };
    return await askForApproval(question, await cli.services(), signal);
  }
  if (await canConfirmHere(environment.variables)) return await confirmHere(text, title, signal) === true;
  throw new HailError(
    "refused",
    `pairing needs a yes typed on a terminal. Run hail pair in one.${PLATFORM_REMARK}`,
  );
}

async function untilListening(cli: CliContext, settings: PageSettings, signal: AbortSignal): Promise<void> {
  await startDaemon(cli, signal);
  let problem: string | undefined;
  const isListening = await until(async () => {
    const status = await askDaemon(cli.environment, "status");
    problem = status?.page_problem && `page: ${status.page_problem}`;
    return status?.page === directUrl(settings) || undefined;
  }, orAfter(signal, LISTENING_LIMIT_SECONDS));
  if (isListening) return;
  signal.throwIfAborted();
  problem ??= "the daemon does not serve the page. Run: hail daemon restart";
  throw new HailError("could_not_run", problem);
}

function showCode({ terminal }: CliContext, settings: PageSettings, code: string): void {
  const link = `${settings.url}#pair=${code}`;
  terminal.write(`\n${qrCode(link, terminal.canRedraw)}\n\n`);
  terminal.print(link);
  terminal.print(`Pairing code: ${code}`);
  if (settings.url === directUrl(settings) && !isTailnet(settings.hostname)) {
    terminal.remark(
      `only this machine can open that. For a phone, run "tailscale serve --bg ${settings.port}", ` +
        'and give the address that it prints to "hail pair --url".',
    );
  }
  terminal.remark(
    "scan the QR code, open the link, or type the code into the home-screen app. " +
      `It works once, within ${CODE_SECONDS / 60} minutes.`,
  );
}

export const pairCommand = defineCommand({
  synopsis: "pair",
  brief: "Turn the phone page on, and show a QR code that pairs a phone",
  access: "all",
  needs: "network",
  editsConfig: true,
  flags: {
    listen: flag.text("address", "A loopback or Tailscale address. The default is 127.0.0.1"),
    port: flag.count("number", "The default is 8766, and 0 picks a free one", 0),
    allowTailnet: flag.switch("Allow a Tailscale address, and there only peers on the tailnet"),
    url: flag.text("url", "What the phone opens, where Tailscale Serve or a tunnel is in front"),
  },
  async run(cli, flags) {
    checkIsPerson(cli.environment.variables, "pair a phone");
    const journal = cli.journal();
    const settings = choosePageSettings(flags, pageSettings(journal));
    await cli.interruptible(async (signal) => {
      const isYes = await isConfirmed(cli, settings, signal);
      signal.throwIfAborted();
      if (!isYes) throw new HailError("refused", "nothing was paired.");
      const code = openPairing(journal, settings);
      const expiry = orAfter(signal, CODE_SECONDS);
      try {
        await untilListening(cli, settings, signal);
        showCode(cli, settings, code);
        await until(() => devicePairedBy(journal, code), expiry);
      } finally {
        closePairing(journal, code);
      }
      const device = devicePairedBy(journal, code);
      if (device) {
        return cli.terminal.print(`${device.name} is paired. To undo: hail devices revoke ${device.id}`);
      }
      signal.throwIfAborted();
      throw new HailError("temporary", "no phone used the code in time. For a new one, run: hail pair");
    });
    const { offerService } = await import("../daemon_service.ts");
    await offerService(cli, "The page works only while the daemon runs.", false);
  },
});

function deviceJson({ id, name, paired, seen }: Device): object {
  return { id, name, paired: utcTime(paired), seen: utcTime(seen) };
}

function deviceLine({ id, name, paired, seen }: Device, alerts: DeviceAlerts): string {
  return `${id}  paired ${localTime(paired)}  seen ${localTime(seen)}  ${name}  (${alertsLine(alerts)})`;
}

function list({ terminal, journal }: CliContext, asJson: boolean): void {
  const devices = listDevices(journal());
  for (const device of devices) {
    const alerts = readDeviceAlerts(journal(), device.id);
    if (!alerts) continue;
    const state = alerts.problem ? "failing" : alerts.subscription ? "on" : "off";
    terminal.show(asJson, { ...deviceJson(device), alerts: state }, deviceLine(device, alerts));
  }
  if (asJson) return;
  if (devices.length === 0) terminal.remark("no phone is paired. Pair one with: hail pair");
  else terminal.remark(`the page is at ${pageSettings(journal())?.url}`);
}

export const devicesCommand = defineCommand({
  synopsis: "devices [revoke <id>]",
  brief: "List the paired phones, or revoke one",
  access: "read",
  needs: "files",
  flags: { json: JSON_FLAG },
  words: {
    least: 0,
    most: 2,
    names: [{ name: "verb", brief: "revoke" }, { name: "id", brief: "An id from hail devices" }],
  },
  async run(cli, { json = false }, verb?: string, id?: string) {
    if (verb === undefined) return list(cli, json);
    if (verb !== "revoke" || id === undefined) {
      throw usageError("say hail devices to list them, or hail devices revoke ID.");
    }
    await cli.checkAccess("all", "devices revoke");
    const device = revokeDevice(cli.journal(), id);
    const rest = pageSettings(cli.journal()) ? "" : " No other is paired, so the page is off.";
    cli.terminal.show(json, deviceJson(device), `${device.name} (${id}) is revoked.${rest}`);
  },
});
