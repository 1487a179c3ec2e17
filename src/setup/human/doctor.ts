import { orAfter } from "../../base/async.ts";
import { HailError, messageOf } from "../../base/errors.ts";
import { parentFolder, statOrNothing } from "../../base/files.ts";
import type { Agent } from "../../config/agent.ts";
import { configPath, type Environment, findProgram, searchPath } from "../../config/environment.ts";
import { importAdvice } from "../../config/herdr_hitl.ts";
import { loadHumanSettings } from "../../config/human.ts";
import { MESSENGER_NAMES, type MessengerName } from "../../config/messengers.ts";
import { readToken } from "../../config/tokens.ts";
import type { HumanServices, Services } from "../../core/services.ts";
import { AnswerHandler } from "../../decisions/answer_handler.ts";
import { routeFor } from "../../decisions/channel.ts";
import { herdrProgram } from "../../decisions/herdr.ts";
import { missingAllowList, transportsFor } from "../../decisions/transports.ts";
import { askDaemon, newSocketPath } from "../../ipc/client.ts";
import type { DaemonStatus } from "../../ipc/protocol.ts";
import type { Diagnosis } from "../../messengers/messenger.ts";
import { openMessenger, tokenFor } from "../../messengers/open.ts";
import type { Runner } from "../../runner/runner.ts";
import { VERSION } from "../../runner/self.ts";
import type { Journal } from "../../store/journal.ts";
import { alertsLine, listDeviceAlerts } from "../../store/push_subscriptions.ts";
import type { Checkup } from "../doctor.ts";
import { DaemonService } from "../service/service.ts";

const LIMIT_SECONDS = 15;

export interface Check extends Diagnosis {
  readonly name: string;
}

const ok = (detail: string): Diagnosis => ({ state: "ok", detail });
const warning = (detail: string): Diagnosis => ({ state: "warn", detail });
const failure = (detail: string): Diagnosis => ({ state: "fail", detail });

/** Undefined where a check does not apply. */
type Finding = Diagnosis | undefined | Promise<Diagnosis | undefined>;

async function check(name: string, look: () => Finding): Promise<Check[]> {
  const diagnosis = await Promise.try(look).catch((error) => failure(messageOf(error)));
  return diagnosis ? [{ name, ...diagnosis }] : [];
}

/** Why the token might not be there when it is needed, if so. */
function tokenRisk(name: MessengerName, { settings, environment }: HumanServices): string | undefined {
  const { file } = settings.tokens[name];
  const variable = settings[name] && readToken(settings.tokens[name], environment)?.variable;
  if (!variable || file) return undefined;
  return `the ${name} token is only in ${variable}, so a daemon that an agent starts will not have it. Put it in a file, and set token_file.`;
}

async function checkMessenger(
  name: MessengerName,
  services: HumanServices,
  signal: AbortSignal,
): Promise<Diagnosis | undefined> {
  const { settings, environment, journal } = services;
  if (!settings[name]) return name === "ntfy" ? undefined : ok("not set up");
  const token = tokenFor(name, settings, environment);
  const unlisted = missingAllowList(name, settings);
  if (unlisted && settings.transports.includes(name)) return failure(unlisted);
  const receiver = new AnswerHandler(journal(), {
    transport: name,
    answerers: [],
    approvers: [],
    serves: () => false,
    onChange() {},
    report() {},
    recordLoss() {},
    recordCaughtUp() {},
  });
  const messenger = await openMessenger(name, settings, token, receiver, environment.clock);
  const diagnosis = await messenger.diagnose(orAfter(signal, LIMIT_SECONDS));
  const risk = tokenRisk(name, services);
  return risk && diagnosis.state !== "fail" ? warning(`${diagnosis.detail}. But ${risk}`) : diagnosis;
}

async function checkChannel(services: HumanServices): Promise<Diagnosis> {
  const { channel, reason } = await routeFor(undefined, services);
  if (channel === "messenger") return ok(`${channel} (${reason})`);
  const next = channel === "afk"
    ? 'asks exit 6 until "hail human here"'
    : 'asks exit 5. With channel = "auto", "hail human away" sends them on';
  return warning(`${channel} (${reason}): ${next}`);
}

async function checkWay(services: HumanServices, signal: AbortSignal): Promise<Diagnosis> {
  const { host } = services.settings;
  if (!host) return ok(transportsFor({ kind: "question" }, [], services).join(", "));
  const { callRelay } = await import("../../decisions/relay/client.ts");
  const { error } = await callRelay(host, { op: "ping" }, services, signal);
  return error ? failure(error) : ok(`the hail on ${host} takes this machine's questions`);
}

function checkDaemon(status: DaemonStatus | undefined): Diagnosis {
  if (!status) return ok("not running. It starts when it is needed");
  const detail = `process ${status.pid}, up for ${status.uptime}`;
  return status.version === VERSION
    ? ok(detail)
    : warning(`${detail}, but of hail ${status.version}. Run: hail daemon restart`);
}

/** Undefined if this home has no service. */
async function checkService(
  runner: Runner,
  daemon: DaemonStatus | undefined,
  signal: AbortSignal,
): Promise<Diagnosis | undefined> {
  const report = await DaemonService.find(runner, signal)?.report(daemon);
  return report && (report.state === "failing" ? failure : report.isWell ? ok : warning)(report.detail);
}

/** The agents whose programs this shell finds, and the service does not. */
function agentsBeyondService({ config, environment, runner }: Services, signal: AbortSignal): string[] {
  const PATH = DaemonService.find(runner, signal)?.variable("PATH");
  if (PATH === undefined) return [];
  const asService = { ...environment, variables: { ...environment.variables, PATH } };
  const isFound = ({ settings, path }: Agent, at: Environment): boolean =>
    settings.has("bin") &&
    findProgram(settings.get("bin")!, {
        ...at,
        variables: { ...at.variables, PATH: searchPath(path, at) },
      }) !== undefined;
  return [...config.agents.values()]
    .filter((agent) => !agent.host && isFound(agent, environment) && !isFound(agent, asService))
    .map(({ name }) => name);
}

function checkStranded({ settings, environment }: HumanServices): Diagnosis | undefined {
  const advice = !settings.host && settings.transports.length === 0 && importAdvice(environment);
  return advice ? warning(advice) : undefined;
}

/** Which of the paired devices can be rung. Undefined if none is paired. */
function checkAlerts(journal: Journal): Diagnosis | undefined {
  const devices = listDeviceAlerts(journal);
  if (devices.length === 0) return undefined;
  const detail = devices.map((device) => `${device.name}: ${alertsLine(device)}`).join("\n");
  if (devices.some(({ problem }) => problem)) return warning(detail);
  return ok(
    devices.some(({ subscription }) => subscription) ? detail : `${detail}. The page's Settings turn them on`,
  );
}

function checkRoutes({ settings: { routes } }: HumanServices): Diagnosis | undefined {
  return routes.size > 0 ? ok([...routes].map((route) => route.join(": ")).join(", ")) : undefined;
}

/** Everything that a question depends on. It posts nothing, and does not throw. */
export async function humanChecks(
  { environment, journal, runner }: { environment: Environment; journal: () => Journal; runner: Runner },
  open: () => Promise<HumanServices>,
  signal: AbortSignal,
): Promise<Check[]> {
  const path = configPath(environment);
  const opening = open();
  const checkIfValid = (name: string, look: (services: HumanServices) => Finding): Promise<Check[]> =>
    check(name, () => opening.then(look, () => undefined));
  const status = askDaemon(environment, "status");
  const running = status.catch(() => undefined);
  const noFile = warning(`${path} does not exist. Run: hail human setup`);
  const checks = await Promise.all([
    check("config file", () => statOrNothing(path) ? ok(path) : noFile),
    check("config dir", () => ok(parentFolder(path))),
    checkIfValid("stranded config", checkStranded),
    check("state dir", () => ok(journal().home)),
    check("socket", async () => ok((await running)?.socket ?? newSocketPath(environment))),
    check("config", () => opening.then(() => ok("valid"))),
    checkIfValid("channel", checkChannel),
    checkIfValid("workspace routes", checkRoutes),
    checkIfValid("transports", (services) => checkWay(services, signal)),
    checkIfValid("approvals", (services) => diagnoseApprovals(services, signal)),
    ...MESSENGER_NAMES.map((name) =>
      checkIfValid(name, (services) => checkMessenger(name, services, signal))
    ),
    check("phone alerts", () => checkAlerts(journal())),
    check("daemon", async () => checkDaemon(await status)),
    check("service", async () => await checkService(runner, await running, signal)),
    check("connection", async () => {
      const daemon = await running;
      return daemon && (daemon.problems ? failure(daemon.problems.join("\n")) : ok("no problem is known"));
    }),
    check("herdr cli", () => ok(herdrProgram({ environment }) ?? "not found, and not needed")),
    check("build", () => ok(`hail ${VERSION} on Deno ${Deno.version.deno}`)),
  ]);
  return checks.flat();
}

/**
 * For `hail doctor`, which contacts no messenger: whether an approval would reach nobody, and what a running daemon
 * says. Faults in the settings only warn.
 */
export async function humanCheckups(
  services: Services,
  signal: AbortSignal,
): Promise<Checkup[]> {
  const { environment, warn } = services;
  const checkups: Checkup[] = [];
  try {
    const human = { ...services, settings: await loadHumanSettings(environment) };
    MESSENGER_NAMES.flatMap((name) => tokenRisk(name, human) ?? []).forEach(warn);
    // Many people never set up a phone, and that is no fault of their agents.
    const { state, detail } = await diagnoseApprovals(human, signal, "optional");
    if (state === "warn") warn(detail);
    if (state === "fail") checkups.push({ name: "hail:approvals", ok: false, detail });
  } catch (error) {
    warn(`${messageOf(error)} See: hail human doctor`);
  }
  // A journal that cannot be read has a checkup of its own.
  const [alerts] = await check("phone alerts", () => checkAlerts(services.journal()));
  if (alerts?.state === "warn") warn(alerts.detail);
  if (alerts?.state === "ok") checkups.push({ name: "hail:alerts", ok: true, detail: alerts.detail });
  const [found] = await check("daemon", async () => {
    const status = await askDaemon(environment, "status");
    return status && (status.problems ? failure(status.problems.join("\n")) : checkDaemon(status));
  });
  if (found) checkups.push({ name: "hail:daemon", ok: found.state !== "fail", detail: found.detail });
  const [service] = await check("service", async () => {
    const lost = agentsBeyondService(services, signal);
    if (lost.length > 0) warn(`the service's PATH lacks ${lost.join(", ")}. Run: hail daemon install`);
    return await checkService(
      services.runner,
      await askDaemon(environment, "status").catch(() => undefined),
      signal,
    );
  });
  if (service?.state === "warn") warn(`the service: ${service.detail}`);
  else if (service) {
    checkups.push({ name: "hail:service", ok: service.state === "ok", detail: service.detail });
  }
  return checkups;
}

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
async function diagnoseApprovals(
  services: HumanServices,
  signal: AbortSignal,
  phone: "expected" | "optional" = "expected",
): Promise<Diagnosis> {
  const { approveVia, channel, telegram, discord, host } = services.settings;
  const here = approveVia.filter((way) => way !== "phone");
  if (!approveVia.includes("phone")) {
    if (here.length > 0) return ok(`${here.join(", ")}, as approve_via says`);
    return failure("an approval would reach nobody: approve_via under [human] is empty.");
  }
  const ways = await remoteWays(services, signal);
  if (!(ways instanceof HailError) && channel !== "terminal") {
    return ok([...ways, ...here].join(", "));
  }
  const isBroken = ways instanceof HailError && Boolean(telegram ?? discord ?? host);
  const why = ways instanceof HailError ? ways.message : 'the channel is the terminal. Set channel = "auto".';
  if (here.length === 0) return failure(`an approval would reach nobody: ${why}`);
  if (phone === "optional" && ways instanceof HailError && !isBroken) return ok(here.join(", "));
  return (isBroken ? failure : warning)(`while you are away, an approval would reach nobody: ${why}`);
}
