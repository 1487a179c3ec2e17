import { HAIL, type Machine, type RunOptions } from "./machine.ts";
import { type SshdOptions, startSshd } from "./sshd.ts";

export const ALIAS = "hail-pin-sage";
export const KEYS = ".ssh/authorized_keys";

/** Notes its prompt, its variables and its folder, and answers. */
export const ADVISER = 'cat >"$HOME/prompt"; env >"$HOME/variables"; pwd >"$HOME/folder"; echo Advice.';

/** The agent `sage` behind a real sshd, on a machine that has hail and no agents file. Nothing is pinned yet. */
export async function setUpSage(machine: Machine, options: SshdOptions = {}) {
  const sshd = await startSshd(machine, options);
  const { far } = sshd;
  far.script(".local/bin/hail", `exec '${HAIL}' "$@"`);
  far.script("act", 'touch "$HOME/acted"; echo Acted.');
  far.script("advise", ADVISER);
  const configureSage = (settings: object = {}) => {
    const existing = machine.has(machine.configPath) ? machine.read(machine.configPath) : "";
    const entry = existing.slice(existing.search(/\[agents\.sage-pinned]|$/));
    machine.configure({
      agents: { sage: { host: "box", command: "act", advice_command: "advise", ...settings } },
    });
    machine.configure(machine.read(machine.configPath) + entry);
  };
  configureSage();
  /** Plain ssh, as the key's holder would run it. */
  const ssh = (args: string[], options?: RunOptions) =>
    machine.spawn(machine.path("tools/ssh"), args, options);
  return { ...sshd, configureSage, ssh };
}

/** Without the sandbox, in which `ADVISER` could take no notes, and which would hide a failure of any other guard. */
export function pin(machine: Machine, ...flags: string[]) {
  return machine.ok(["pin", "sage", "--apply", "--unsandboxed", ...flags]);
}
