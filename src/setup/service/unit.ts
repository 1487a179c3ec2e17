// The file that tells systemd or launchd to keep the daemon running.

import {
  absolutePath,
  configPath,
  DEFAULT_PATH,
  type Environment,
  hailHome,
  lastingPath,
} from "../../config/environment.ts";
import { RUNTIME_VARIABLES } from "../../runner/self.ts";
import { inheritedVariables } from "../../runner/spawn_context.ts";
import { ownCommand } from "../own_command.ts";

export type ManagerName = "systemd" | "launchd";

export const USUAL_MANAGER: ManagerName = Deno.build.os === "darwin" ? "launchd" : "systemd";
export const LAUNCHD_LABEL = "hail.daemon";

/** The variables that say where hail and the agents keep their files. They are named one by one, so that no key is copied. */
const PLACES = [
  "CLAUDE_CONFIG_DIR",
  "CODEX_HOME",
  "COPILOT_HOME",
  "DENO_CERT",
  "DENO_DIR",
  "GEMINI_CLI_HOME",
  "HAI_OWNER_HOME",
  "HERMES_HOME",
  "HITL_SOCKET",
  "NODE_EXTRA_CA_CERTS",
  "OPENCLAW_HOME",
  "OPENCLAW_STATE_DIR",
  "PI_CODING_AGENT_DIR",
  "SSL_CERT_DIR",
  "SSL_CERT_FILE",
  "XDG_CACHE_HOME",
  "XDG_CONFIG_HOME",
  "XDG_DATA_HOME",
  "XDG_STATE_HOME",
];

/** The other variables that a service gets. */
const SETTINGS = ["DENO_TLS_CA_STORE", "LANG"];

/** All that a unit written now would set. */
export function unitVariables(environment: Environment): Record<string, string> {
  const { variables } = environment;
  const { PATH = DEFAULT_PATH } = inheritedVariables(environment, []);
  const isSet = (name: string): boolean => Boolean(variables[name]);
  return {
    HAIL_HOME: hailHome(environment),
    HAIL_CONFIG: configPath(environment),
    PATH: lastingPath(PATH).split(":").filter((folder) => folder.startsWith("/")).join(":"),
    ...Object.fromEntries(SETTINGS.filter(isSet).map((name) => [name, variables[name]!])),
    ...Object.fromEntries(
      PLACES.filter(isSet).map((name) => [name, absolutePath(variables[name]!, environment)]),
    ),
    ...RUNTIME_VARIABLES,
  };
}

interface UnitFormat {
  path(environment: Environment): string;
  text(command: string, variables: [string, string][]): string;
  command(words: readonly string[]): string;
  /** Matches a command as hail writes it, and not one that the person has wrapped in another program. */
  readonly ownCommand: RegExp;
  variable(text: string, name: string): string | undefined;
}

const quoted = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");

const SYSTEMD: UnitFormat = {
  path: (environment) =>
    absolutePath(
      `${environment.variables.XDG_CONFIG_HOME || "~/.config"}/systemd/user/hail.service`,
      environment,
    ),
  text: (command, variables) =>
    `# Save as ~/.config/systemd/user/hail.service, then: systemctl --user enable --now hail
# To start it at boot and keep it after you log out: loginctl enable-linger
# "hail daemon install" does all of that.
[Unit]
Description=hail daemon

[Service]
ExecStart=${command}
${variables.map((pair) => `Environment=${quoted(pair.join("="))}`).join("\n")}
Restart=on-failure
RestartSec=5
TimeoutStopSec=15
# Tasks go on when the daemon ends, and the daemon goes on when a task runs out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target`,
  // systemd expands variables in the arguments, and not in the program's path.
  command: (words) => words.map((word, at) => quoted(at ? word.replaceAll("$", "$$$$") : word)).join(" "),
  ownCommand: /(?<=^ExecStart=)"[^"]*\/(?:hail[^"/]*"|deno" .*) "daemon" "run"$/m,
  variable(text, name) {
    const value = [...text.matchAll(RegExp(`^Environment=(?:"${name}=(.*)"|${name}=(\\S*))$`, "gm"))].at(-1);
    return (value?.[1] ?? value?.[2])?.replace(/\\(["\\])|%(%)/g, "$1$2").replace(/^%h/, "~");
  },
};

const string = (text: string): string =>
  `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;

const LAUNCHD: UnitFormat = {
  path: (environment) => absolutePath(`~/Library/LaunchAgents/${LAUNCHD_LABEL}.plist`, environment),
  text: (command, variables) =>
    `<?xml version="1.0" encoding="UTF-8"?>
<!-- Save as ~/Library/LaunchAgents/${LAUNCHD_LABEL}.plist, then give that path to: launchctl load -w -->
<!-- "hail daemon install" does both. -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(LAUNCHD_LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${command}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.map(([name, value]) => `<key>${name}</key>${string(value)}`).join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <!-- Otherwise launchd throttles the CPU and disk of the daemon, and of the agents that it starts. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>`,
  command: (words) => words.map(string).join("\n    "),
  ownCommand:
    /(?<=<array>\s*)<string>[^<]*\/(?:hail[^</]*<\/string>|deno<\/string>[^]*?)\s*<string>daemon<\/string>\s*<string>run<\/string>/,
  variable: (text, name) =>
    RegExp(`<key>${name}</key>\\s*<string>([^<]*)<`).exec(text)?.[1]
      ?.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code))),
};

const FORMATS = { systemd: SYSTEMD, launchd: LAUNCHD };

function daemonCommand(manager: ManagerName): string {
  return FORMATS[manager].command([...ownCommand(), "daemon", "run"]);
}

/** A service that keeps this hail's daemon running, for this home and config. */
export function serviceUnit(manager: ManagerName, environment: Environment): string {
  return FORMATS[manager].text(daemonCommand(manager), Object.entries(unitVariables(environment)));
}

/** Where the manager looks for the user's service. */
export function unitPath(manager: ManagerName, environment: Environment): string {
  return FORMATS[manager].path(environment);
}

export function variableInUnit(manager: ManagerName, text: string, name: string): string | undefined {
  return FORMATS[manager].variable(text, name);
}

/** The unit with this hail in place of the one that it names. The person's edits stay. */
export function withOwnCommand(manager: ManagerName, text: string): string {
  return text.replace(FORMATS[manager].ownCommand, () => daemonCommand(manager));
}
