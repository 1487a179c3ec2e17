// The work of `hail daemon install` and `uninstall`, and the offer of it that other commands make.

import { HailError, messageOf, usageError } from "../base/errors.ts";
import { parentFolder, removeIfPresent, replaceFile, statOrNothing } from "../base/files.ts";
import { type Environment, isWindows, userHome } from "../config/environment.ts";
import { loadHumanSettings } from "../config/human.ts";
import { MESSENGER_NAMES, type MessengerName } from "../config/messengers.ts";
import { PERSON } from "../config/names.ts";
import { tokenFor } from "../messengers/open.ts";
import { plainJob } from "../runner/job.ts";
import { ownCommand } from "../setup/own_command.ts";
import { enableLingering, isLingering } from "../setup/service/managers.ts";
import { DaemonService, LINGER_STEP } from "../setup/service/service.ts";
import { type ManagerName, serviceUnit, unitVariables } from "../setup/service/unit.ts";
import type { CliContext } from "./context.ts";

/** A text that differs if the messenger's bot or chat does. */
async function messengerIdentity(name: MessengerName, environment: Environment): Promise<string | undefined> {
  try {
    const settings = await loadHumanSettings(environment);
    return settings[name] && JSON.stringify([settings[name], tokenFor(name, settings, environment)]);
  } catch {
    return undefined;
  }
}

/** A service never makes way for an asker's own daemon, so one without the person's bot would fail every question. */
async function checkMessengersCarryOver(environment: Environment): Promise<void> {
  const asService = {
    ...environment,
    variables: { HOME: userHome(environment), ...unitVariables(environment) },
  };
  for (const name of MESSENGER_NAMES) {
    const own = await messengerIdentity(name, environment);
    if (own === undefined || own === await messengerIdentity(name, asService)) continue;
    throw new HailError(
      "config",
      `${name} gets its token or settings from this shell's variables, which hail does not write into a service. ` +
        `Put them under [${name}] in the agents file, with the token in a token_file, and unset the variables.`,
    );
  }
}

function writeUnit(service: DaemonService, { environment, terminal }: CliContext): void {
  const { path, text: old } = service;
  const text = `${serviceUnit(service.name, environment)}\n`;
  if (text === old) return;
  Deno.mkdirSync(parentFolder(path), { recursive: true });
  if (old !== undefined) replaceFile(`${path}.old`, new TextEncoder().encode(old));
  replaceFile(path, new TextEncoder().encode(text));
  terminal.print(`Wrote ${path}${old === undefined ? "" : ", and kept the earlier one beside it as .old"}.`);
}

async function keepAfterLogout(cli: CliContext, signal: AbortSignal): Promise<void> {
  try {
    if (!await isLingering(cli.runner, signal)) await enableLingering(cli.runner, signal);
    cli.terminal.print("Lingering is on, so it starts at boot and stays after you log out.");
  } catch (error) {
    signal.throwIfAborted();
    cli.warn(`it runs only while you are logged in, since ${messageOf(error)} Run: ${LINGER_STEP}`);
  }
}

export async function installService(cli: CliContext, name: ManagerName, signal: AbortSignal): Promise<void> {
  const { environment, terminal } = cli;
  const service = new DaemonService(name, cli.runner, signal);
  if (service.text !== undefined && !service.isForThisHome) {
    throw usageError(
      `this account's one service is for ${service.home}. With HAIL_HOME set to that, run: hail daemon uninstall`,
    );
  }
  if (service.text === undefined && statOrNothing(service.path)) {
    const next = name === "systemd" ? "If it is masked, run: systemctl --user unmask hail" : "Move it away.";
    throw new HailError("could_not_run", `${service.path} is not a regular file. ${next}`);
  }
  await loadHumanSettings(environment);
  await checkMessengersCarryOver(environment);
  await service.manager.state().catch((cause) => {
    signal.throwIfAborted();
    const login = name === "systemd" ? "a login of your own, not su or sudo" : "a login at the Mac's screen";
    const next = `It needs ${login}. Or have another supervisor keep this running: hail daemon run`;
    throw new HailError("could_not_run", `${name} cannot be reached: ${messageOf(cause)} ${next}`, { cause });
  });
  // An earlier hail's work needs its daemon, so this throws before that is stopped.
  cli.journal();
  writeUnit(service, cli);
  await service.manager.enable();
  await service.stop();
  terminal.print(`The daemon runs as process ${(await service.start()).pid}, and ${name} keeps it running.`);
  if (name === "systemd") await keepAfterLogout(cli, signal);
  else terminal.print("It starts whenever you log in.");
  terminal.print("It has this shell's PATH and none of its keys, so agents use their stored logins.");
}

export async function uninstallService(cli: CliContext, signal: AbortSignal): Promise<void> {
  const { runner, terminal } = cli;
  const service = DaemonService.find(runner, signal);
  if (!service) return terminal.print("No service is installed for this home.");
  const state = await service.manager.state().catch((error) => {
    signal.throwIfAborted();
    cli.warn(`${messageOf(error)} If the service runs, end it with: hail daemon stop`);
  });
  if (state?.pid) await service.stop();
  else if (state?.hasFailed || state?.isEnabled) await service.manager.stop();
  if (state?.isEnabled) await service.manager.disable();
  removeIfPresent(service.path);
  terminal.print(`Removed ${service.path}. The phone and live sessions now need: hail daemon start`);
  if (service.name === "systemd" && await isLingering(runner, signal)) {
    terminal.print(
      "Lingering stays on, since other services may need it. To end it: loginctl disable-linger",
    );
  }
}

/** Says `why` a service helps, unless there is one. With `mayAsk`, a person at a terminal is offered it. */
export async function offerService(cli: CliContext, why: string, mayAsk: boolean): Promise<void> {
  const { environment, runner, terminal } = cli;
  if (isWindows(environment)) return;
  if (await cli.interruptible((signal) => DaemonService.findInUse(runner, signal))) return;
  terminal.print(`${why} To keep it running, also after a reboot: hail daemon install`);
  if (!mayAsk || !terminal.isInteractive || cli.caller !== PERSON) return;

  const { confirm } = await import("@clack/prompts");
  if (await confirm({ message: "Install that service now?", initialValue: false }) !== true) return;
  // This process may have given up the network, which reaching the daemon takes. The other prints its own errors.
  const argv = [...ownCommand(), "daemon", "install"] as const;
  await runner.runOnTerminal(
    plainJob({ argv, secretVariables: [], timeoutSeconds: 0 }),
  );
}
