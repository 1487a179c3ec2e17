// A real `systemd --user` of the test's own, and strict stand-ins for loginctl and launchctl.

import assert from "node:assert/strict";
import type { Machine } from "./machine.ts";
import { CGROUPS, MOUNT_CGROUPS } from "./programs.ts";
import { until } from "./waiting.ts";

export const UNIT = ".config/systemd/user/hail.service";
export const PLIST = "Library/LaunchAgents/hail.daemon.plist";

/** The file `linger` stands for the account's setting. With `no-polkit`, it may not be changed. */
function fakeLoginctl(machine: Machine) {
  machine.script(
    "loginctl",
    `case "$*" in
      "show-user $(id -u) --property=Linger") if [ -e "$HOME/linger" ]; then echo Linger=yes; else echo Linger=no; fi ;;
      "--no-ask-password enable-linger $(id -u)")
        if [ -e "$HOME/no-polkit" ]; then echo "Could not enable linger: Access denied" >&2; exit 1; fi
        : >"$HOME/linger" ;;
      *) echo "loginctl $*" >>"$HOME/unexpected"; exit 64 ;;
    esac`,
  );
  machine.defer(() => assert.deepEqual(machine.lines("unexpected"), []));
}

/**
 * The manager sees neither the machine's /run nor its enabled units, and has a new control group as its root, since it
 * takes charge of every process in the group where it starts.
 */
export async function startSystemd(machine: Machine) {
  const runtime = `${machine.root}/run`;
  const group = `${CGROUPS}/hail-test-${crypto.randomUUID()}`;
  Deno.mkdirSync(runtime, { mode: 0o700 });
  machine.env.XDG_RUNTIME_DIR = runtime;
  fakeLoginctl(machine);
  // Unless it sees that systemd has booted the machine, systemctl enables units by itself, and tells no manager.
  machine.script(
    "systemctl",
    `exec unshare --mount sh -ec 'mount -t tmpfs run /run; mkdir -p /run/systemd/system
      exec /usr/bin/systemctl "$@"' sh "$@"`,
  );
  const apart = (script: string) => ["--mount", "--cgroup", "sh", "-ec", `${MOUNT_CGROUPS}\n${script}`];
  const systemctl = async (...args: string[]) =>
    (await machine.spawn("systemctl", ["--user", ...args]).done).stdout.trim();
  const powerOff = () =>
    new Deno.Command("unshare", {
      args: apart(`[ -d ${group} ] || exit 0
        echo 1 >${group}/cgroup.kill
        while grep -q 'populated 1' ${group}/cgroup.events; do sleep 0.05; done
        find ${group} -depth -type d -delete`),
    }).output().then(({ success }) => assert.ok(success));
  const boot = async () => {
    const inside = `mount -t tmpfs run /run; mkdir -p /run/systemd/system
      [ ! -d /etc/systemd/user ] || mount -t tmpfs units /etc/systemd/user
      exec /lib/systemd/systemd --user --log-target=console`;
    const script = `mkdir ${group}; echo $$ >${group}/cgroup.procs; exec unshare "$@"`;
    const manager = machine.spawn("unshare", [...apart(script), "sh", ...apart(inside)], {
      env: { PATH: "/usr/bin:/bin" },
      limitMs: 300_000,
    });
    // What it starts holds its output open, so this comes before the wait for that.
    machine.defer(powerOff);
    await until("systemd is up", async () => await systemctl("is-active", "default.target") === "active")
      .catch((error) => assert.fail(`${error} ${manager.soFar.stderr}`));
  };
  await boot();
  const pid = async () => Number(await systemctl("show", "hail", "--property=MainPID", "--value"));
  return { systemctl, pid, boot, powerOff };
}

/** It runs the plist's command with the plist's variables alone, and restarts nothing. `service.pid` is its process. */
export function fakeLaunchctl(machine: Machine) {
  const start = machine.write(
    "start_plist.py",
    `import os, plistlib, subprocess, sys
job = plistlib.load(open(sys.argv[1], "rb"), fmt=plistlib.FMT_XML)
assert job["Label"] == "hail.daemon" and job["RunAtLoad"] and job["ProcessType"] == "Interactive"
env = {"HOME": os.environ["HOME"], **job["EnvironmentVariables"]}
os.execve(job["ProgramArguments"][0], job["ProgramArguments"], env)`,
  );
  // launchd is no child of its caller, so hail's clean-up after launchctl must not reach the service.
  const launchd = `while :; do
      if [ -e to-load ]; then
        (python3 "${start}" "$HOME/${PLIST}" & echo $! >service.pid; : >loaded; rm to-load; wait; rm service.pid) >/dev/null 2>&1 &
        while [ -e to-load ]; do sleep 0.05; done
      fi
      sleep 0.05
    done`;
  machine.spawn("sh", ["-c", launchd], { limitMs: 300_000 });
  machine.script(
    "launchctl",
    `cd; domain=gui/$(id -u); target=$domain/hail.daemon
    if [ -e leaving ] && [ ! -e service.pid ]; then rm -f leaving loaded; fi
    case "$*" in
      "print-disabled $domain") echo "disabled services = {"
        if [ -e disabled ]; then echo '\t"hail.daemon" => disabled'; fi; echo "}" ;;
      "print $target") [ -e loaded ] || { echo 'Could not find service "hail.daemon" in domain' >&2; exit 113; }
        if pid=$(cat service.pid 2>/dev/null); then printf '\\tstate = running\\n\\tpid = %s\\n' "$pid"
        else printf '\\tstate = not running\\n\\tlast exit code = 0\\n'; fi ;;
      "enable $target") rm -f disabled ;;
      "bootstrap $domain $HOME/${PLIST}")
        if [ -e loaded ] || [ -e disabled ]; then echo "Bootstrap failed: 5: Input/output error" >&2; exit 5; fi
        : >to-load; while [ -e to-load ]; do sleep 0.05; done ;;
      "bootout $target") [ -e loaded ] || { echo "Boot-out failed: 3: No such process" >&2; exit 3; }
        : >leaving; kill "$(cat service.pid)" 2>/dev/null; : ;;
      *) echo "launchctl $*" >>unexpected; exit 64 ;;
    esac`,
  );
  machine.defer(() => assert.deepEqual(machine.lines("unexpected"), []));
}
