// A task runs as its sender would have run it. What that takes stays in memory. Only the part that cannot be a secret is
// written down, with enough of a hash of the rest to know it again in the process that resumes the queue.

import { statOrNothing } from "../../base/files.ts";
import { secretKindOf } from "../../base/text/secrets/secret_names.ts";
import { sha256 } from "../../base/text/sha256.ts";
import { isCallerVariable } from "../../config/agent_markers.ts";
import { lastingPath } from "../../config/environment.ts";
import type { TomlFile } from "../../config/toml_file.ts";
import { masked } from "../../store/messages.ts";

/** What a worker is given on its stdin, since none of it may reach the disk. */
export interface WorkerInput {
  /** hail's own, which the worker does not inherit but must mask. */
  readonly secrets: readonly string[];
  /** The agents file as it was when the task was sent. */
  readonly agentsFile?: TomlFile;
  /** The sender's variables that were lost in a restart. */
  readonly lost?: readonly string[];
}

/** All that a task takes from the process that sends it. */
export interface SenderState extends WorkerInput {
  readonly cwd: string;
  readonly variables: Readonly<Record<string, string>>;
}

export interface SavedSender {
  readonly cwd: string;
  readonly values: Readonly<Record<string, string>>;
  /** The hashes of the variables that the task must not run without. */
  readonly needed: Readonly<Record<string, string>>;
  /** The hashes of all others. */
  readonly others: Readonly<Record<string, string>>;
}

const PLAIN_NAME = /^[A-Za-z_]\w{0,63}$/;
const HARMLESS =
  /^(?:PATH|PATHEXT|LANG|LANGUAGE|LC_\w+|TZ|USER|USERNAME|LOGNAME|XDG_\w+_(?:HOME|DIRS)|HAIL_(?:HOME|CONFIG|DEBUG))$/;
/** The ways to a login's key agent, keyring and screen. The sender's ended with its login. */
const OF_THE_LOGIN =
  /^(?:SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY)$/;
/** These differ in every terminal, and nobody misses them. */
const OF_THE_TERMINAL =
  /(?:^|_)(?:SESSION|IPC|SOCK|SOCKET|PID|PORT|TTY|NONCE|ASKPASS|MESSAGING|WINDOW)(?:_|$)|^(?:_|SHLVL|WINDOWID|COLUMNS|LINES|COLOR\w+|LS_COLORS|STY|INVOCATION_ID|JOURNAL_STREAM)$|^_*(?:TERM|TMUX|ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|WARP|WT|VTE|VSCODE|GNOME|KONSOLE|ZELLIJ|SSH|XDG|XPC|CF|ATUIN|P9K|HAIL_RUN)(?:_|$)/;

/** 16 bits tell a changed value from the same one, and are too few to confirm a guess at a password. */
function hashOf(name: string, value: string): string {
  return sha256(`${name}=${value}`).slice(0, 4);
}

/** A path that exists is on the disk already. */
function isHarmless(name: string, value: string): boolean {
  if (HARMLESS.test(name) || (isCallerVariable(name) && !secretKindOf(name))) return true;
  return /^(?:\/|[A-Za-z]:[\\/])/.test(value) && statOrNothing(value) !== undefined;
}

/** `signIn` names the variables that the task's agent needs. */
export function saveSender({ cwd, variables }: SenderState, signIn: readonly string[]): SavedSender {
  const [values, needed, others]: Record<string, string>[] = [{}, {}, {}];
  for (const [name, value] of Object.entries(variables)) {
    // A name can be a secret too, as after a slip in an `export`.
    if (!PLAIN_NAME.test(name) || masked(name) !== name || OF_THE_LOGIN.test(name)) continue;
    const looksSecret = masked(value) !== value;
    if (!looksSecret && isHarmless(name, value)) values![name] = name === "PATH" ? lastingPath(value) : value;
    else if (signIn.includes(name)) needed![name] = hashOf(name, value);
    else if (!OF_THE_TERMINAL.test(name)) others![name] = hashOf(name, value);
  }
  return { cwd, values: values!, needed: needed!, others: others! };
}

/**
 * The sender again, with those of the resumer's variables that are the same as its own were, and no others. If a needed
 * one is not, the names of those.
 */
export function restoreSender(saved: SavedSender, resumer: SenderState): SenderState | { lacks: string[] } {
  const hashes = { ...saved.others, ...saved.needed };
  const isSame = (name: string): boolean =>
    Object.hasOwn(resumer.variables, name) && hashOf(name, resumer.variables[name]!) === hashes[name];
  const lacks = Object.keys(saved.needed).filter((name) => !isSame(name));
  if (lacks.length > 0) return { lacks };
  const taken = Object.entries(resumer.variables)
    .filter(([name]) => OF_THE_LOGIN.test(name) || (Object.hasOwn(hashes, name) && isSame(name)));
  return {
    cwd: saved.cwd,
    variables: { ...Object.fromEntries(taken), ...saved.values },
    secrets: resumer.secrets,
    lost: Object.keys(saved.others).filter((name) => !isSame(name)),
  };
}

/** The sender with the variables of the person, who has said that those will do. */
export function replaceSender(
  { cwd, values }: SavedSender,
  { variables, secrets }: SenderState,
): SenderState {
  return { cwd, variables: { ...variables, ...values }, secrets };
}
