import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const apt = (name: string) => `sudo apt-get install ${name}`;
const loginShell = (name: string, more = "") => ({
  suites: `${name} as the remote login shell${more}`,
  install: apt(name),
});
const agent = (name: string) => ({
  suites: `real ${name}`,
  install: `scripts/install-test-programs ${name}`,
});

/** What makes `unshare` give any user a namespace to mount disks in. */
export const OWN_MOUNTS = ["--map-root-user", "--mount"];

export const CGROUPS = "/sys/fs/cgroup";
/** In new mount and cgroup namespaces, shows the process's own control group as the root. */
export const MOUNT_CGROUPS = `mount -t tmpfs hidden ${CGROUPS} && mount -t cgroup2 none ${CGROUPS}`;

interface Program {
  suites: string;
  install: string;
  isSlow?: boolean;
  /** It is built from git's history, which an archive or a shallow clone lacks. Its skip fails nothing. */
  needsHistory?: boolean;
  /** For any other user, its skip fails nothing. */
  needsRoot?: boolean;
  /** Arguments with which it must succeed, or else it counts as missing. */
  trial?: string[];
  /** The program that gets those arguments, if it is another. */
  trialBy?: string;
}

/** Every program that a test may be skipped for. */
export const PROGRAMS: Record<string, Program> = {
  sshd: { suites: "everything over a real SSH connection", install: apt("openssh-server") },
  tmux: { suites: "hail on a terminal", install: apt("tmux") },
  chromium: { suites: "the phone page in a browser", install: apt("chromium") },
  WebKitWebDriver: { suites: "the phone page in WebKit", install: apt("webkit2gtk-driver") },
  "xvfb-run": { suites: "a display for WebKit", install: apt("xvfb") },
  xauth: { suites: "a display for WebKit", install: apt("xauth") },
  openssl: { suites: "the https proxy in front of the phone page", install: apt("openssl") },
  fish: loginShell("fish", ", and its completions"),
  tcsh: loginShell("tcsh"),
  zsh: loginShell("zsh", ", and its completions"),
  dash: loginShell("dash"),
  busybox: { suites: "a far side with BusyBox alone", install: apt("busybox") },
  "original-awk": { suites: "the awk programs in macOS's awk", install: apt("original-awk") },
  shellcheck: { suites: "the lint of the shell scripts", install: apt("shellcheck") },
  claude: agent("claude"),
  codex: agent("codex"),
  gemini: agent("gemini"),
  opencode: agent("opencode"),
  copilot: agent("copilot"),
  pi: agent("pi"),
  pi_permissions: {
    suites: "pi with the stock permission system",
    install: "scripts/install-test-programs pi_permissions",
  },
  hermes: agent("hermes"),
  hai_mcp: { suites: "missions beside the real HAI-MCP", install: "scripts/install-test-programs hai_mcp" },
  openclaw: { ...agent("openclaw"), isSlow: true },
  ollama: agent("ollama"),
  ntfy: agent("ntfy"),
  released_hail: {
    suites: "upgrading from the last release",
    install: "scripts/install-test-programs released_hail",
    needsHistory: true,
  },
  skills: { suites: "the skills installer", install: "scripts/install-test-programs skills" },
  actionlint: { suites: "the lint of the workflows", install: "scripts/install-test-programs actionlint" },
  node: { suites: "hail as a child of Node", install: "scripts/install-test-programs node" },
  mcpb: { suites: "the bundle for Claude Desktop", install: "scripts/install-test-programs mcpb" },
  faketime: { suites: "calls that last for hours", install: apt("faketime") },
  cc: { suites: "the fast clock, without which deadlines pass in real time", install: apt("gcc libc6-dev") },
  zip: { suites: "the bundle for Claude Desktop", install: apt("zip") },
  curl: { suites: "installing a release", install: apt("curl") },
  bwrap: { suites: "advice in a sandbox", install: apt("bubblewrap") },
  unshare: {
    suites: "a full disk and a read-only home",
    install: `${apt("util-linux")}, on a Linux that allows user namespaces`,
    trial: [...OWN_MOUNTS, "mount", "-t", "tmpfs", "trial", "/tmp"],
  },
  systemctl: {
    suites: "the daemon as a service of a real systemd",
    install: `${apt("systemd")}, and run the tests as root, who may make control groups`,
    // The trial makes and removes a group, as the tests do for the manager that they start.
    needsRoot: true,
    trialBy: "unshare",
    trial: [
      "--mount",
      "--cgroup",
      "sh",
      "-c",
      `${MOUNT_CGROUPS} && mkdir ${CGROUPS}/hail-$$ && rmdir ${CGROUPS}/hail-$$`,
    ],
  },
  prlimit: { suites: "the limits under a memory cap", install: apt("util-linux") },
  inspector: { suites: "the MCP Inspector as a client", install: "scripts/install-test-programs inspector" },
  conformance: { suites: "MCP's conformance suite", install: "scripts/install-test-programs conformance" },
};

/** An agent is only ever the suite's own copy, never one that was on the machine. */
export function locate(name: string): string | undefined {
  if (!(name in PROGRAMS)) throw new Error(`Add ${name} to PROGRAMS, so that a skip is reported.`);
  if (PROGRAMS[name].install.startsWith("scripts/")) {
    return [fileURLToPath(new URL(`../../.tools/agents/bin/${name}`, import.meta.url))].find(existsSync);
  }
  const folders = [...Deno.env.get("PATH")!.split(":"), "/usr/sbin"];
  const path = folders.map((folder) => `${folder}/${name}`).find(existsSync);
  const { trial: args, trialBy } = PROGRAMS[name];
  return path && args && !new Deno.Command(trialBy ?? path, { args }).outputSync().success ? undefined : path;
}

/** A slow program's suites run only under `scripts/check --all`. */
export function isWanted(name: string): boolean {
  return !PROGRAMS[name].isSlow || Deno.env.get("HAIL_TEST_ALL") === "1";
}

/** Options for `Deno.test` that skip it unless all the programs are there. */
export function needs(...names: string[]) {
  return { ignore: !names.every((name) => locate(name) && isWanted(name)) };
}
