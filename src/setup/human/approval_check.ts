import { HailError } from "../../base/errors.ts";
import type { HumanServices } from "../../core/services.ts";
import { transportsFor } from "../../decisions/transports.ts";
import type { Diagnosis } from "../../messengers/messenger.ts";

/** The ways by which an approval would leave this machine's terminal, or why there is none. */
async function remoteWays(services: HumanServices, signal: AbortSignal): Promise<string[] | HailError> {
  const { host, approveVia } = services.settings;
  if (host) {
    const { callRelay } = await import("../../decisions/relay/client.ts");
    const { error } = await callRelay(host, { op: "ping", approveVia }, services, signal);
    return error ? new HailError("refused", error) : [`the hail on ${host}`];
  }
  try {
    return transportsFor({ kind: "question", approveVia }, [], services).filter((name) => name !== "ntfy");
  } catch (error) {
    if (error instanceof HailError) return error;
    throw error;
  }
}

/** Whether an approval would reach the person. It fails where the settings promise a way that does not work. */
export async function diagnoseApprovals(services: HumanServices, signal: AbortSignal): Promise<Diagnosis> {
  const { approveVia, channel, telegram, discord, host } = services.settings;
  const here = approveVia.filter((way) => way !== "phone");
  if (!approveVia.includes("phone")) {
    return here.length > 0
      ? { state: "ok", detail: `${here.join(", ")}, as approve_via says` }
      : { state: "fail", detail: "an approval would reach nobody: approve_via under [human] is empty." };
  }
  const ways = await remoteWays(services, signal);
  if (!(ways instanceof HailError) && channel !== "terminal") {
    return { state: "ok", detail: [...ways, ...here].join(", ") };
  }
  const isBroken = ways instanceof HailError && Boolean(telegram ?? discord ?? host);
  const why = ways instanceof HailError ? ways.message : 'the channel is the terminal. Set channel = "auto".';
  return {
    state: isBroken || here.length === 0 ? "fail" : "warn",
    detail: `${here.length > 0 ? "while you are away, " : ""}an approval would reach nobody: ${why}`,
  };
}
