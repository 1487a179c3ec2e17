import { HailError } from "../base/errors.ts";
import { importAdvice } from "../config/herdr_hitl.ts";
import { type ApprovalWay, expandTransports, type HumanSettings, type Transport } from "../config/human.ts";
import type { HumanServices } from "../core/services.ts";
import { pageAddress, takesAnswers } from "../store/deliveries.ts";
import type { QuestionRequest } from "../store/question_request.ts";

/** Why nobody could answer on this transport as it is set up, if so. */
export function missingAllowList(name: Transport, settings: HumanSettings): string | undefined {
  if ((name !== "telegram" && name !== "discord") || settings[name]?.answerers.length !== 0) return undefined;
  const place = name === "telegram" ? "Telegram group" : "Discord channel";
  return `anyone in the ${place} could answer for you. ` +
    `Add answerers = [YOUR_USER_ID] under [${name}] in ${settings.path}.`;
}

/** Of `transports`, those on which an approval can be given, and ntfy beside them. */
function forApprovals(
  transports: readonly Transport[],
  via: readonly ApprovalWay[],
  settings: HumanSettings,
): Transport[] {
  const fit = transports.filter((name) =>
    name === "ntfy" ||
    (name === "local"
      ? via.includes("terminal")
      : via.includes("phone") && (name === "page" || settings[name]!.approvers.length > 0))
  );
  if (fit.some(takesAnswers)) return fit;
  const [messenger] = transports.filter((name) => name === "telegram" || name === "discord");
  const why = !via.includes("phone")
    ? "approve_via under [human] leaves out the phone."
    : messenger
    ? `nobody may approve on ${messenger}. Run "hail human setup", or add approvers = [YOUR_USER_ID] under [${messenger}].`
    : "no phone is set up. See: hail human setup, or hail pair";
  throw new HailError("refused", why);
}

/** The transports that are named, or else the default ones, with the page where it belongs. */
function chosenTransports(
  kind: QuestionRequest["kind"],
  named: readonly (Transport | "all")[],
  { settings, journal }: Pick<HumanServices, "settings" | "journal">,
): Transport[] {
  const listed = named.length > 0 ? expandTransports(named, settings) : [...settings.transports];
  const others = listed.filter((name) => name !== "page");
  const isListed = others.length < listed.length;
  const isAll = named.length > 0 ? named.includes("all") : settings.takesAllTransports;
  // The page is where an ntfy alert is answered.
  const isForAlert = kind === "question" && listed.includes("ntfy");
  if (!isListed && !isAll && !isForAlert) return others;
  if (pageAddress(journal()) === undefined) {
    // Revoking a lost phone must not cut off the other transports in the settings.
    if (!isListed || (named.length === 0 && others.length > 0)) return others;
    throw new HailError("other", "the phone page is off, or no device is paired. Run: hail pair");
  }
  return [...others, "page"];
}

/** The transports for one call. Throws unless it could reach the person through them. */
export function transportsFor(
  { kind, approveVia }: Pick<QuestionRequest, "kind" | "approveVia">,
  named: readonly (Transport | "all")[],
  services: Pick<HumanServices, "settings" | "environment" | "journal">,
): Transport[] {
  const { settings, environment } = services;
  const orImport = (): string => {
    const advice = !settings.telegram && !settings.discord && importAdvice(environment);
    return advice ? `\n${advice}` : "";
  };
  const transports = chosenTransports(kind, named, services);
  const missing = transports.find((name) => name !== "local" && name !== "page" && !settings[name]);
  if (missing) {
    throw new HailError(
      "other",
      `${missing} is not set up in ${settings.path}, or not enabled. Run: hail human setup${orImport()}`,
    );
  }
  if (approveVia) return forApprovals(transports, approveVia, settings);
  if (!transports.some((name) => kind === "notice" || takesAnswers(name))) {
    const which = transports.length > 0 ? "ntfy takes no answers, and no other" : "no";
    throw new HailError(
      "other",
      `${which} transport is set up. These are the ways on:\n` +
        "  hail human setup      reach your phone, through Telegram or Discord\n" +
        "  hail pair             answer on a page that hail serves to your phone\n" +
        '  --transport local     wait here for "hail human answer", with no account\n' +
        '                        To keep that, also for agents: transports = ["local"] under [human]' +
        orImport(),
    );
  }
  const problem = kind === "question" &&
    transports.map((name) => missingAllowList(name, settings)).find(Boolean);
  if (problem) throw new HailError("config", problem);
  return transports;
}
