import { type ApprovalWay, expandTransports, type HumanSettings, type Transport } from "../config/human.ts";
import { HailError } from "../errors.ts";
import { takesAnswers } from "./deliveries.ts";
import type { QuestionRequest } from "./request.ts";

/** Why nobody could answer on this transport as it is set up, if so. */
export function missingAllowList(name: Transport, settings: HumanSettings): string | undefined {
  if ((name !== "telegram" && name !== "discord") || settings[name]?.answerers.length !== 0) return undefined;
  return `anyone in the ${
    name === "telegram" ? "Telegram group" : "Discord channel"
  } could answer for you. ` +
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
      : via.includes("phone") && settings[name]!.allowedUsers.length > 0)
  );
  if (fit.some(takesAnswers)) return fit;
  const [messenger] = transports.filter((name) => name === "telegram" || name === "discord");
  const why = !via.includes("phone")
    ? "approve_via under [human] leaves out the phone."
    : messenger
    ? `nobody may approve on ${messenger}. Add allowed_users = [YOUR_USER_ID] under [${messenger}].`
    : "no phone is set up. See: hail human setup";
  throw new HailError("refused", why);
}

/** The transports for one call. Throws unless it could reach the person through them. */
export function transportsFor(
  { kind, approveVia }: Pick<QuestionRequest, "kind" | "approveVia">,
  named: readonly (Transport | "all")[],
  settings: HumanSettings,
): Transport[] {
  const transports = named.length > 0 ? expandTransports(named, settings) : [...settings.transports];
  const missing = transports.find((name) => name !== "local" && !settings[name]);
  if (missing) {
    throw new HailError(
      "other",
      `${missing} is not set up in ${settings.path}, or not enabled. Run: hail human setup`,
    );
  }
  if (approveVia) return forApprovals(transports, approveVia, settings);
  if (!transports.some((name) => kind === "notice" || takesAnswers(name))) {
    throw new HailError(
      "other",
      `${
        transports.length > 0 ? "ntfy takes no answers, and no other" : "no"
      } transport is set up. There are two ways on:\n` +
        "  hail human setup      reach your phone, through Telegram or Discord\n" +
        '  --transport local     wait here for "hail human answer", with no account',
    );
  }
  const problem = kind === "question" &&
    transports.map((name) => missingAllowList(name, settings)).find(Boolean);
  if (problem) throw new HailError("config", problem);
  return transports;
}
