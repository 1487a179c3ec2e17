import { isWindows } from "../../../config/environment.ts";
import { plainText } from "../../../base/text/plain_text.ts";
import type { RouteCheck } from "../../route_check.ts";
import { type CodexTerminal, findTerminals } from "./terminals.ts";

const OLDEST = "0.177.0";
const HEADLESS = new Set(["exec", "e", "review", "app-server", "mcp-server"]);
const OFF_DAEMON_FLAG = /^(?:-[cp]|--(?:config|profile|no-daemon|enable|disable|oss)(?==|$))/;

function describe({ pid, dir, words }: CodexTerminal): string {
  const flag = words.map((word) => OFF_DAEMON_FLAG.exec(word)?.[0]).find(Boolean);
  const cure = flag ? `without ${flag}` : "with features.daemon_auto_start on in config.toml";
  return `the one in ${plainText(dir)} (process ${pid}) is not on Codex's daemon. Start it ${cure}.`;
}

export const checkCodexRoute: RouteCheck = async ({ environment, versionBefore }) => {
  if (isWindows(environment)) return "hail cannot reach its daemon on Windows. Run both in WSL.";
  const terminals = await findTerminals(environment);
  const old = terminals.length > 0 && await versionBefore(OLDEST);
  if (old) return `version ${old} is before ${OLDEST}. Run: codex update`;
  const unreachable = terminals.filter(({ isOffDaemon, words }) =>
    isOffDaemon && !words.some((word) => HEADLESS.has(word))
  );
  return unreachable.map(describe).join(" Also, ") || undefined;
};
