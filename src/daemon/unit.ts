import { absolutePath, configPath, type Environment, hailHome } from "../config/environment.ts";
import { RUNTIME_VARIABLES } from "../runner/self.ts";
import { ownCommand } from "../setup/own_command.ts";

export type ServiceManager = "systemd" | "launchd";

/** PATH is for the agents that `/ask` starts, and CODEX_HOME says where Codex's daemon is. No token goes into a unit. */
function variablesFor(environment: Environment): [string, string][] {
  const { PATH = "/usr/bin:/bin", CODEX_HOME } = environment.variables;
  const places = { HAIL_HOME: hailHome(environment), HAIL_CONFIG: configPath(environment) };
  return Object.entries({
    ...places,
    PATH,
    ...CODEX_HOME && { CODEX_HOME: absolutePath(CODEX_HOME, environment) },
    ...RUNTIME_VARIABLES,
  });
}

function systemdUnit(command: readonly string[], environment: Environment): string {
  const quoted = (word: string): string => JSON.stringify(word).replaceAll("%", "%%");
  return `# Save as ~/.config/systemd/user/hail.service, then: systemctl --user enable --now hail
[Unit]
Description=hail daemon

[Service]
ExecStart=${command.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}
${variablesFor(environment).map((pair) => `Environment=${quoted(pair.join("="))}`).join("\n")}
Restart=on-failure
RestartSec=5
# Tasks that /ask started go on when the daemon ends.
KillMode=process

[Install]
WantedBy=default.target`;
}

function launchdUnit(command: readonly string[], environment: Environment): string {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- Save as ~/Library/LaunchAgents/hail.daemon.plist, then give that path to: launchctl load -w -->
<plist version="1.0">
<dict>
  <key>Label</key>${string("hail.daemon")}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variablesFor(environment).map(([name, value]) => `<key>${name}</key>${string(value)}`).join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>`;
}

/** A service that keeps this hail's daemon running, for this home and config. */
export function serviceUnit(manager: ServiceManager, environment: Environment): string {
  const command = [...ownCommand(), "daemon", "run"];
  return manager === "systemd" ? systemdUnit(command, environment) : launchdUnit(command, environment);
}

/** Where this system looks for the user's service, and the command that then starts it. */
export function servicePlace(
  manager: ServiceManager,
  environment: Environment,
): { path: string; start: string[] } {
  if (manager === "launchd") {
    const path = absolutePath("~/Library/LaunchAgents/hail.daemon.plist", environment);
    return { path, start: ["launchctl", "load", "-w", path] };
  }
  const folder = absolutePath(environment.variables.XDG_CONFIG_HOME || "~/.config", environment);
  const path = `${folder}/systemd/user/hail.service`;
  return { path, start: ["systemctl", "--user", "enable", "--now", "hail"] };
}
