import { orAfter, pause, until } from "../../base/async.ts";
import { HailError } from "../../base/errors.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { isTailnet } from "../../config/listen_address.ts";
import { checkIsPerson } from "../../core/person_check.ts";
import { askForApproval } from "../../decisions/approvals/approval_question.ts";
import { askDaemon } from "../../ipc/client.ts";
import {
  closePairing,
  CODE_SECONDS,
  devicePairedBy,
  openPairing,
  type PageSettings,
  pageSettings,
} from "../../live/devices.ts";
import { choosePageSettings, directUrl } from "../../web/page_address.ts";
import type { PairFlags } from "../catalog/flags.ts";
import { qrCode } from "../qr_code.ts";
import type { Session } from "../session.ts";
import { startDaemon } from "../start_daemon.ts";
import { canConfirmHere, confirmHere, PLATFORM_REMARK } from "../typed_confirmation.ts";

const LISTENING_LIMIT_SECONDS = 15;

/** A paired phone can approve, so pairing one takes what an approval takes. */
async function isConfirmed(session: Session, { url }: PageSettings, signal: AbortSignal): Promise<boolean> {
  const { environment } = session;
  const title = "Pair a phone?";
  const text = `A phone that is paired at ${url} acts as you on ${Deno.hostname()}.\n` +
    "It reads your threads and shared sessions, prompts agents, and answers their questions.";
  if (!(await loadHumanSettings(environment)).approveVia.includes("terminal")) {
    session.terminal.remark("approve_via leaves out the terminal, so confirm this on your phone.");
    const question = { title, text, yes: "Pair", asker: "hail", thread: `t-${randomHex(8)}` };
    return (await askForApproval(question, await session.services(), signal)).isApproved;
  }
  if (await canConfirmHere(environment.variables)) return await confirmHere(text, title, signal) === true;
  throw new HailError(
    "refused",
    `pairing needs a yes typed on a terminal. Run hail pair in one.${PLATFORM_REMARK}`,
  );
}

async function untilListening(session: Session, settings: PageSettings, signal: AbortSignal): Promise<void> {
  await startDaemon(session, signal);
  let problem: string | undefined;
  for (
    const patience = orAfter(signal, LISTENING_LIMIT_SECONDS);
    !patience.aborted;
    await pause(50, patience)
  ) {
    const status = await askDaemon(session.environment, "status");
    if (status?.page === directUrl(settings)) return;
    problem = status?.problems?.find((problem) => problem.startsWith("page: "));
  }
  signal.throwIfAborted();
  throw new HailError(
    "could_not_run",
    problem ?? "the daemon does not serve the page. Run: hail daemon restart",
  );
}

function showCode({ terminal }: Session, settings: PageSettings, code: string): void {
  const link = `${settings.url}#pair=${code}`;
  terminal.write(`\n${qrCode(link, terminal.canRedraw)}\n\n`);
  terminal.print(link);
  if (settings.url === directUrl(settings) && !isTailnet(settings.hostname)) {
    terminal.remark(
      `only this machine can open that. For a phone, run "tailscale serve --bg ${settings.port}", ` +
        'and give the address that it prints to "hail pair --url".',
    );
  }
  terminal.remark(`scan the code or open the link. It works once, within ${CODE_SECONDS / 60} minutes.`);
}

export async function run(session: Session, flags: PairFlags): Promise<void> {
  checkIsPerson(session.environment.variables, "pair a phone");
  const journal = session.journal();
  const settings = choosePageSettings(flags, pageSettings(journal));
  await session.interruptible(async (signal) => {
    const isYes = await isConfirmed(session, settings, signal);
    signal.throwIfAborted();
    if (!isYes) throw new HailError("refused", "nothing was paired.");
    const code = openPairing(journal, settings);
    const expiry = orAfter(signal, CODE_SECONDS);
    try {
      await untilListening(session, settings, signal);
      showCode(session, settings, code);
      await until(() => devicePairedBy(journal, code), expiry);
    } finally {
      closePairing(journal, code);
    }
    const device = devicePairedBy(journal, code);
    if (device) {
      return session.terminal.print(`${device.name} is paired. To undo: hail devices revoke ${device.id}`);
    }
    signal.throwIfAborted();
    throw new HailError("temporary", "no phone used the code in time. For a new one, run: hail pair");
  });
}
