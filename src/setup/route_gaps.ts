import { messageOf } from "../base/errors.ts";
import { checkClaudeRoute } from "../live/drivers/claude/route.ts";
import { checkCodexRoute } from "../live/drivers/codex/route.ts";
import { checkOpenCodeRoute } from "../live/drivers/opencode/route.ts";
import { checkPiRoute } from "../live/drivers/pi/route.ts";
import type { LocalProgram, RouteCheck } from "../live/route_check.ts";
import { collectOutput } from "../runner/collect_output.ts";
import { plainJob } from "../runner/job.ts";
import type { Journal } from "../store/journal.ts";
import { type ClientProgram, CLIENTS } from "./install/clients.ts";
import { type InstallContext, locate } from "./install/plan.ts";
import { Receipts } from "./install/receipts.ts";
import { knownVersion } from "./known_versions.ts";

/** The programs that can be live sessions, by the name of their preset. */
const ROUTE_CHECKS: Readonly<Record<string, RouteCheck>> = {
  claude: checkClaudeRoute,
  codex: checkCodexRoute,
  opencode: checkOpenCodeRoute,
  pi: checkPiRoute,
};

const ANSWER_SECONDS = 5;
const OUTPUT = { characters: 65_536, beyond: "keep start" } as const;

/** Why a program of this machine cannot be a live session, with what to do. */
export interface RouteGap {
  readonly program: string;
  readonly reason: string;
}

export function canBeLive({ preset }: ClientProgram): boolean {
  return Object.hasOwn(ROUTE_CHECKS, preset);
}

function localProgram(
  client: ClientProgram,
  context: InstallContext,
  memory?: Journal,
): LocalProgram | undefined {
  const found = locate(client, context);
  if (!found) return undefined;
  const { environment, runner, signal, config: { secretVariables } } = context;
  const output = async (...args: string[]): Promise<string | undefined> => {
    const settings = { path: found.path, secretVariables, cwd: "/", timeoutSeconds: ANSWER_SECONDS };
    const job = plainJob({ argv: [found.program, ...args], ...settings });
    const { ending, output } = await collectOutput(runner, job, signal, OUTPUT);
    return ending.kind === "exited" && ending.code === 0 ? output : undefined;
  };
  const askVersion = async (): Promise<string | undefined> => {
    const printed = await output("--version");
    // An interrupted start must not be remembered as one that gave no version.
    signal.throwIfAborted();
    return printed?.match(/\d+\.\d+\.\d+/)?.[0];
  };
  return {
    environment,
    path: found.program,
    isInstalled: new Receipts(environment).isInstalled(client.target),
    signal,
    output,
    async versionBefore(least) {
      const version =
        await (memory
          ? knownVersion(memory, { program: client.preset, path: found.program }, askVersion)
          : askVersion());
      return version && version.localeCompare(least, "en", { numeric: true }) < 0 ? version : undefined;
    },
  };
}

/** Checks the programs that are on this machine. With a `memory`, it seldom has to start one. Does not throw. */
export async function routeGaps(context: InstallContext, memory?: Journal): Promise<RouteGap[]> {
  const gaps = CLIENTS.map(async (client): Promise<RouteGap[]> => {
    const check = ROUTE_CHECKS[client.preset];
    try {
      const program = check && localProgram(client, context, memory);
      const reason = program && await check(program);
      return reason ? [{ program: client.preset, reason }] : [];
    } catch (error) {
      return context.signal.aborted ? [] : [{ program: client.preset, reason: messageOf(error) }];
    }
  });
  return (await Promise.all(gaps)).flat();
}
