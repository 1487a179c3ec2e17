import { configError, EXIT_CODES, HailError } from "../../base/errors.ts";
import { removeIfPresent } from "../../base/files.ts";
import { excerpt } from "../../base/text/characters.ts";
import type { JsonObject } from "../../base/text/json.ts";
import { shellCommand, shellQuote } from "../../base/text/shell_quote.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import { findAgent } from "../../calls/find_agent.ts";
import type { Agent } from "../../config/agent.ts";
import type { Config } from "../../config/config.ts";
import { isName, PERSON } from "../../config/names.ts";
import { SH } from "../../runner/local_shell.ts";
import { sshArguments } from "../../runner/ssh/client.ts";
import { KeyRefused } from "../../runner/ssh/failure.ts";
import { editConfig, removeAgent, tableIn, withTable } from "../edit_config.ts";
import { ownCommand } from "../own_command.ts";
import { checkIsEnforced, confined, readyLine } from "./adviser.ts";
import { aliasLines, blockOf, checkAlias, destinationFor, pinnedHost, setBlock } from "./alias.ts";
import type { PinNames, PublicKey } from "./key.ts";
import { ensureKey, findKey, keysFileOn, pinNames, restrictions, setLine } from "./key.ts";
import { adviceSeconds, wordsOf } from "./settings.ts";
import { inSteps, type PinContext, runStep, withFullKey } from "./step.ts";

/** Where `hail deploy` puts it. Every login shell expands the tilde. */
const FAR_HAIL = "~/.local/bin/hail";
/** The asking side waits this much longer, so that it gets the server's own error for a timeout. */
const LOGIN_SECONDS = 20;

/** All the parts of a pin. Only the key exists yet. */
export interface Pin {
  readonly agent: Agent;
  readonly names: PinNames;
  readonly key: PublicKey & { readonly isNew: boolean };
  /** What the key runs. */
  readonly command: string;
  /** For authorized_keys. */
  readonly line: string;
  /** For the SSH config. */
  readonly block: readonly string[];
  /** For the agents file. */
  readonly entry: JsonObject;
}

function checkCanBePinned(agent: Agent, names: PinNames, config: Config): void {
  const { fixed } = agent.target;
  if (fixed) throw new HailError("usage", `${agent.name} ${fixed.is}. Pin an agent that hail starts itself.`);
  checkIsEnforced(agent);
  const sameName = config.agents.get(names.entry);
  if (agent.host && sameName && sameName.pinnedTo !== agent.name) {
    throw configError(`the name ${names.entry} is taken in ${config.path}. Rename that agent.`);
  }
  const earlier = pinnedHost(names);
  if (earlier !== undefined && earlier !== agent.host) {
    throw configError(
      `the key of ${agent.name} is still installed on ${earlier}. First run: hail pin ${agent.name} --undo`,
    );
  }
}

/** The entry has no skills, so that a call by skill still goes to the agent itself. */
function entryOf(agent: Agent, { alias }: PinNames, config: Config): JsonObject {
  return {
    host: alias,
    forced_command: true,
    pinned_to: agent.name,
    description: `${agent.description || agent.name}, for advice only`,
    timeout: adviceSeconds(agent, config) + LOGIN_SECONDS,
    ...(agent.maxChars && { max_chars: agent.maxChars }),
    cost: agent.cost,
    ...(!agent.sshReuse && { ssh_reuse: false }),
  };
}

/** Checks all that needs no login, and then makes the key if there is none. */
export async function planPin(
  name: string,
  { from, ed25519, unsandboxed }: { from?: string; ed25519?: boolean; unsandboxed?: boolean },
  context: PinContext,
): Promise<Pin> {
  const { config, environment, warn } = context.services;
  const agent = await findAgent(name, PERSON, context.services);
  const { host } = agent;
  const names = pinNames(agent.name, environment);
  checkCanBePinned(agent, names, config);
  // The server would refuse the same.
  if (!unsandboxed) confined(agent);
  const words = wordsOf(agent, !unsandboxed, context.services).join(" ");
  const command = `${host ? FAR_HAIL : shellCommand(ownCommand())} _pinned ${words}`;
  const options = restrictions(command, from);
  if (agent.preset.advice.replace.size > 0) {
    warn(`${name}'s read-only agent has the tools that you gave it. Check that hail's are not among them.`);
  }

  const destination = await destinationFor(agent, names, context);
  const key = await ensureKey(names, { ed25519, otherFiles: destination.otherFiles }, context);
  const alias = aliasLines(names, destination, host ? key : { ...key, path: `~/.ssh/${names.alias}` });
  const line = `${options} ${key.type} ${key.body} ${names.alias}`;
  const block = host ? blockOf(names, host, alias) : [...alias, "Host *"];
  return { agent, names, key, command, line, block, entry: entryOf(agent, names, config) };
}

/** With any of these, a client runs its own code or redirects the agent before a forced command has a say. */
const OVERRIDING_VARIABLES = (
  "BASH_ENV ENV ZDOTDIR XDG_CONFIG_HOME LD_PRELOAD LD_LIBRARY_PATH DENO_V8_FLAGS NODE_OPTIONS PYTHONPATH HTTPS_PROXY " +
  "CLAUDE_CONFIG_DIR ANTHROPIC_BASE_URL CODEX_HOME OPENAI_BASE_URL GEMINI_CLI_HOME OPENCODE_CONFIG HERMES_HOME " +
  "COPILOT_HOME COPILOT_PROVIDER_BASE_URL"
).split(" ");

/** With an empty message, the forced command checks its agent and asks nothing. */
async function checkCommand({ agent: { name, host }, command }: Pin, context: PinContext): Promise<void> {
  // The login's own command would pass for one that a holder asked for.
  const script = `unset SSH_ORIGINAL_COMMAND; exec ${command}`;
  const { code, stdout, said } = await runStep([SH, "-c", script], context, withFullKey(host));
  if (stdout.includes(readyLine(name))) return;
  if (!host || said.includes(`${name} could not start`)) {
    const kind = code === EXIT_CODES.refused ? "refused" : "could_not_run";
    throw new HailError(kind, `on ${host ?? "this machine"}, ${said.replace(/^hail: /, "")}`);
  }
  const problem = code === 127 ? "has no hail" : `has a hail that cannot serve the key (${said})`;
  const message = `${host} ${problem} at ${FAR_HAIL}. Run: hail deploy ${shellQuote(host)}`;
  throw new HailError("could_not_run", message);
}

async function checkAcceptsNoVariables(host: string, context: PinContext): Promise<void> {
  const mark = `/nonexistent/hail-${randomHex(8)}`;
  const flags = ["-o", `SetEnv=${OVERRIDING_VARIABLES.map((name) => `${name}=${mark}`).join(" ")}`];
  const { code, stdout } = await runStep(["ssh", ...sshArguments({ host, flags, command: "env" })], context);
  if (code !== 0) throw new HailError("temporary", `${host} did not list a login's variables. Try again.`);
  const accepted = OVERRIDING_VARIABLES.find((name) => stdout.split("\n").includes(`${name}=${mark}`));
  if (!accepted) return;
  throw new HailError(
    "refused",
    `sshd on ${host} lets a client set ${accepted}, with which the key's holder could get around the pin. ` +
      "Narrow AcceptEnv in its sshd_config, as in: AcceptEnv LANG LC_*",
  );
}

async function checkLogin({ agent, names }: Pin, context: PinContext): Promise<void> {
  const remote = { host: names.alias, isPinned: true, reuseConnection: false };
  const { stdout, said } = await runStep(["true"], context, remote).catch((cause) => {
    if (!(cause instanceof KeyRefused)) throw cause;
    throw new HailError(
      "could_not_run",
      `${agent.host} refuses the new key. Check --from, and that its sshd reads ~/.ssh/authorized_keys. ` +
        "If it takes no ECDSA keys, undo this and pin with --ed25519.",
      { cause },
    );
  });
  // Anything else on stdout would be part of every reply.
  if (stdout.trim() === readyLine(agent.name)) return;
  if (stdout.includes(readyLine(agent.name))) {
    return context.services.warn(
      `the start-up files on ${agent.host} print text, which replies will include. Silence them.`,
    );
  }
  const problem = `the key logs in to ${agent.host}, but hail did not answer${said && ` (${said})`}`;
  throw new HailError("could_not_run", `${problem}. Check that its sshd has no ForceCommand.`);
}

/** Keeps the keys that the person has added to the entry. Returns whether the file changed. */
async function setEntry({ names, entry }: Pin, path: string): Promise<boolean> {
  let isChanged = false;
  await editConfig(path, (file) => {
    const at = ["agents", names.entry];
    const own = tableIn(file, at);
    const text = withTable(file, at, { ...own, ...entry, description: own.description ?? entry.description });
    isChanged = text !== file.text;
    return text;
  });
  return isChanged;
}

/** Each step can be repeated. The agents file comes last, so that it never names a key that does not work. */
export function applyPin(pin: Pin, context: PinContext): Promise<void> {
  const { agent: { name, host }, names, key } = pin;
  const { report, services: { config } } = context;
  const tell = (isChanged: boolean, what: string): void => report(`${isChanged ? "wrote" : "kept "} ${what}`);
  return inSteps(`Run this again to go on, or take them back with: hail pin ${name} --undo`, async () => {
    tell(key.isNew, `the key ${key.path}`);
    await checkCommand(pin, context);
    if (host) await checkAcceptsNoVariables(host, context);
    tell(await setLine(host, names, pin, context), `its line in ${keysFileOn(host)}`);
    if (!host) return;
    tell(await setBlock(names, pin.block), `the alias ${names.alias} in ${names.sshConfig}`);
    await checkAlias(host, names, key, context);
    await checkLogin(pin, context);
    report(`tried the key, which reaches ${name}`);
    tell(await setEntry(pin, config.path), `the agent ${names.entry} in ${config.path}`);
  });
}

/** Revokes first, and deletes the key last: without it, nothing would tell its line from another machine's. */
export async function undoPin(name: string, context: PinContext): Promise<void> {
  const { report, services: { config, environment, warn } } = context;
  const message = `"${excerpt(name, 40)}" has no pinned key to undo. See: hail list`;
  const notPinned = new HailError("not_found", message);
  if (!isName(name)) throw notPinned;
  const names = pinNames(name, environment);
  const key = await findKey(names.keyPath, context);
  const installedOn = pinnedHost(names);
  const host = installedOn ?? config.agents.get(name)?.host;
  const hasEntry = config.agents.get(names.entry)?.pinnedTo === name;
  if (!key && !installedOn && !hasEntry) throw notPinned;

  await inSteps("Run this again to go on.", async () => {
    if (key && await setLine(host, names, { key, line: "" }, context)) {
      report(`removed the key's line from ${keysFileOn(host)}`);
    } else if (key) report(`found no line of the key in ${keysFileOn(host)}`);
    else {
      warn(`${names.keyPath} is gone. Remove the line that ends in ${names.alias} from ${keysFileOn(host)}.`);
    }
    if (hasEntry) {
      await removeAgent(config.path, names.entry);
      report(`removed the agent ${names.entry} from ${config.path}`);
    }
    if (await setBlock(names, [])) report(`removed the alias ${names.alias} from ${names.sshConfig}`);
    [names.keyPath, `${names.keyPath}.pub`].forEach((path) => removeIfPresent(path));
    if (key) report(`removed the key ${names.keyPath}`);
  });
}
