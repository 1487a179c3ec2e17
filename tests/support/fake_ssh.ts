import type { Machine } from "./machine.ts";

/**
 * Puts an `ssh` on PATH that runs `before`, and then the command for host `box` in a local login shell.
 * It is for faults that a real sshd cannot be made to show.
 */
export function installFakeSsh(machine: Machine, before = "") {
  machine.script(
    "ssh",
    `while [ $# -gt 0 ] && [ "$1" != box ]; do shift; done; shift
echo "$*" >>"$HOME/ssh-commands"
${before}
exec "\${LOGIN_SHELL:-/bin/sh}" -c "$*"`,
  );
}
