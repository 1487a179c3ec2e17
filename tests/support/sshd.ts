import assert from "node:assert/strict";
import { userInfo } from "node:os";
import { freePort } from "./free_port.ts";
import { Machine } from "./machine.ts";
import { locate } from "./programs.ts";
import { signal, until, untilGone } from "./waiting.ts";

export interface SshdOptions {
  /** More lines for sshd_config. */
  server?: string;
  /** More lines for the client's config, which win over the usual ones. */
  client?: string;
  /** The machine that logins land on, in place of a new one. */
  into?: Machine;
}

async function makeKey(machine: Machine, inHome: string) {
  Deno.mkdirSync(machine.path(".ssh"), { recursive: true, mode: 0o700 });
  const args = ["-q", "-t", "ed25519", "-N", "", "-f", machine.path(inHome)];
  assert.equal((await machine.spawn("ssh-keygen", args).done).code, 0);
  return machine.read(`${inHome}.pub`);
}

async function listen(far: Machine, settings: string) {
  // Run as root, sshd wants its privilege separation folder.
  if (Deno.uid() === 0) Deno.mkdirSync("/run/sshd", { recursive: true });
  for (;;) {
    const port = freePort();
    const config = far.write(".ssh/sshd_config", `${settings}\nListenAddress 127.0.0.1:${port}\n`);
    // Into a file, because sessions outlive the listener and would hold a pipe open.
    far.write("sshd.log", "");
    far.spawn("sh", ["-c", 'exec "$0" -D -e -f "$1" >>sshd.log 2>&1', locate("sshd")!, config], {
      limitMs: 900_000,
    });
    const log = () => far.read("sshd.log");
    const [verdict] = await until("sshd listens", () => /Server listening|Address already in use/.exec(log()))
      .catch((cause) => Promise.reject(new Error(log(), { cause })));
    if (verdict === "Server listening") return { port, log };
  }
}

/**
 * Starts a real sshd on loopback, whose logins get a fresh home. From `near`, it is the host `box`; the alias
 * `pinned` has a key that can only run the far side's script `pinned-command`. It ends with `near`.
 */
export async function startSshd(near: Machine, options: SshdOptions = {}) {
  const far = options.into ?? new Machine();
  if (!options.into) near.defer(() => far[Symbol.asyncDispose]());
  const hostKey = await makeKey(far, ".ssh/host_key");
  const pin = `restrict,command="${far.path("tools/pinned-command")}"`;
  far.write(
    ".ssh/authorized_keys",
    `${await makeKey(near, ".ssh/full")}${pin} ${await makeKey(near, ".ssh/pinned")}`,
  );
  const { port, log } = await listen(
    far,
    `${options.server ?? ""}
HostKey ${far.path(".ssh/host_key")}
AuthorizedKeysFile ${far.path(".ssh/authorized_keys")}
SetEnv ${Object.entries(far.env).map(([name, value]) => `${name}=${value}`).join(" ")}
# The default, a post-quantum exchange, makes a login cost seven times as much.
KexAlgorithms curve25519-sha256
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no`,
  );

  near.write(".ssh/known_hosts", `test-host ${hostKey}`);
  const configure = (lines = "", viaPort = port) =>
    near.write(
      ".ssh/config",
      `${lines}
Host box
  IdentityFile ${near.path(".ssh/full")}
Host pinned
  IdentityFile ${near.path(".ssh/pinned")}
Host *
  HostName 127.0.0.1
  Port ${viaPort}
  User ${userInfo().username}
  HostKeyAlias test-host
  UserKnownHostsFile ${near.path(".ssh/known_hosts")}
  GlobalKnownHostsFile /dev/null
  IdentitiesOnly yes
  IdentityAgent none
`,
      0o600,
    );
  // ssh finds its config through the password database, not HOME.
  near.script(
    "ssh",
    `for word; do case $word in ControlPath=/*) echo "\${word#*=}" >>"${near.root}/sockets" ;; esac; done
exec /usr/bin/ssh -F "${configure(options.client)}" "$@"`,
  );

  /** The process ids of the shared connections that hail has opened. */
  async function masters() {
    const checks = [...new Set(near.lines("../sockets"))].map((socket) =>
      new Deno.Command("/usr/bin/ssh", { args: ["-F", "/dev/null", "-S", socket, "-O", "check", "box"] })
        .output()
    );
    const said = (await Promise.all(checks)).map(({ stderr }) => new TextDecoder().decode(stderr));
    return said.flatMap((text) => /pid=(\d+)/.exec(text)?.[1] ?? []).map(Number);
  }
  near.defer(async () => {
    const pids = await masters();
    for (const pid of pids) signal(pid, "SIGTERM");
    await untilGone(...pids);
  });

  const logins = () => log().match(/^Accepted publickey/gm)?.length ?? 0;
  return { far, port, configure, masters, logins };
}
