import { HailError } from "../../base/errors.ts";
import { replaceFile } from "../../base/files.ts";
import { type Answer, asAsk } from "../../calls/ask.ts";
import { submit } from "../../calls/submit.ts";
import { adviceEnforcement, type Agent, sandboxFor } from "../../config/agent.ts";
import { type Config, loadConfig, parseConfig } from "../../config/config.ts";
import { type Environment, userHome } from "../../config/environment.ts";
import { readSettingsFile } from "../../config/settings_file.ts";
import { openJournal } from "../../core/open_journal.ts";
import type { Services } from "../../core/services.ts";
import { Runner } from "../../runner/runner.ts";
import type { Journal } from "../../store/journal.ts";
import { reapedOnFirstUse } from "../../store/reap.ts";
import { checkAgent } from "../doctor.ts";
import { agentFrom } from "./settings.ts";

/** The sender's name in the server's journal. */
const SENDER = "pinned-key";
/** Above any sensible max_hops, for a hail that the adviser reaches without the variables, as through a gateway. */
const LAST_HOP = 100;
const NO_AGENTS = `# What hail reads when an adviser behind a pinned key starts it. Edits are overwritten.
[policy]
cli_access = "none"
max_hops = ${LAST_HOP}
`;

export function readyLine(agent: string): string {
  return `${agent} is ready to advise. Send the message on stdin.`;
}

export function checkIsEnforced(agent: Agent): void {
  if (adviceEnforcement(agent) === "enforced") return;
  const { name, preset } = agent;
  const standIns = preset.advice.isEnforced ? [...preset.advice.replace.values()] : [];
  const ways = [
    ...(preset.gateway ? [] : ["sandbox = true if it runs on Linux"]),
    ...[...(preset.isShell ? ["advice_command"] : []), ...standIns].map((key) =>
      `${key} = "…" with its read-only variant`
    ),
  ];
  const problem = `advice is only an instruction to ${name}, so the key's holder could make it act.`;
  const next = ways.length > 0
    ? `Under [agents.${name}], add ${ways.join(", or ")}.`
    : "Give its preset an enforced [advice] table.";
  throw new HailError("refused", `${problem} ${next}`);
}

function withoutHailTools(agent: Agent, emptyFolder: string): Agent {
  const { preset, cwd = emptyFolder } = agent;
  const settings = new Map(agent.settings);
  const toolsets = settings.get("advice_toolsets")?.split(",").filter((name) => name !== "hail");
  // With no toolset named, Hermes would take all of them.
  if (toolsets) settings.set("advice_toolsets", toolsets.join(",") || "clarify");
  return { ...agent, cwd, settings, preset: { ...preset, advice: { ...preset.advice, consults: false } } };
}

/** The server's side of a pinned key: one agent, in advice mode, under the guards of any ask. */
export class PinnedAdviser {
  readonly #services: Services;
  #journal?: Journal;

  private constructor(
    readonly agent: Agent,
    private readonly described: Agent,
    config: Config,
    environment: Environment,
  ) {
    // A daemon that it starts is the account's, and must not get the key's agents file.
    const { HAIL_CONFIG: _, HAIL_PINNED: __, ...variables } = environment.variables;
    const accountRunner = new Runner({ ...environment, variables });
    this.#services = {
      environment,
      config: { ...config, agents: new Map([[agent.name, agent]]) },
      runner: new Runner(environment),
      journal: reapedOnFirstUse(() => this.#journal ??= openJournal(environment, accountRunner, () => {})),
      face: "cli",
      // Warnings are about the server's settings, which are none of the holder's business.
      warn() {},
    };
  }

  /** `words` are those of the forced command. Throws if the client asked for a command of its own. */
  static async open(words: readonly string[], login: Environment): Promise<PinnedAdviser> {
    const { agent: described, isConfined } = await agentFrom(words);
    checkIsEnforced(described);
    // hail asks for `true`, so that a key that is not pinned after all runs nothing.
    if ((login.variables.SSH_ORIGINAL_COMMAND ?? "true") !== "true") {
      throw new HailError(
        "refused",
        `this key only asks ${described.name} for advice. Name no command, and send the message on stdin.`,
      );
    }
    const home = userHome(login);
    // Not under ~/.hail, which the sandbox hides.
    const folder = `${home}/.local/state/hail/pinned`;
    const path = `${folder}/agents.toml`;
    Deno.mkdirSync(`${folder}/empty`, { recursive: true, mode: 0o700 });
    if (readSettingsFile(path)?.text !== NO_AGENTS) replaceFile(path, new TextEncoder().encode(NO_AGENTS));

    // A server may accept variables from the client, so none of hail's own counts.
    const variables = Object.fromEntries(
      Object.entries(login.variables).filter(([name]) => !name.startsWith("HAIL_")),
    );
    const config = await parseConfig({ path, text: NO_AGENTS });
    // An agents file here may name more of hail's tokens. The key works without one, and with a broken one.
    const { secretVariables } = await loadConfig({ ...login, variables, cwd: home }).catch(() => config);
    const pinned = { HAIL_CONFIG: path, HAIL_PINNED: "1" };
    const environment = { ...login, variables: { ...variables, ...pinned }, cwd: home };
    return new PinnedAdviser(
      withoutHailTools(isConfined ? confined(described) : described, `${folder}/empty`),
      described,
      { ...config, secretVariables },
      environment,
    );
  }

  /** Says that the agent could be asked, without asking it. */
  async check(signal: AbortSignal): Promise<string> {
    const { config, runner } = this.#services;
    const { ok, detail } = await checkAgent(this.agent, config, runner, signal);
    if (ok) return readyLine(this.agent.name);
    const problem = `${this.agent.name} could not start: ${detail}`;
    const isSandboxAtFault = this.agent.sandbox &&
      (await checkAgent({ ...this.agent, sandbox: undefined }, config, runner, signal)).ok;
    throw isSandboxAtFault
      ? unconfinedRefusal(this.described, problem)
      : new HailError("could_not_run", problem);
  }

  /** Whatever header the message has, it is quoted under this side's own. */
  ask(text: string, signal: AbortSignal): Promise<Answer> {
    // Gemini CLI has no switch that stops `@path` from attaching a file of its folder.
    const message = this.agent.preset.parser === "gemini" ? text.replaceAll("@", "\\@") : text;
    const request = { agent: this.agent.name, message, mode: "advice", from: SENDER, hop: LAST_HOP - 1 };
    return submit(request, this.#services, asAsk({ signal }));
  }

  async close(): Promise<void> {
    await this.#services.runner.close();
    this.#journal?.close();
  }
}

/** Hermes' `vision` opens local images, and `session_search` the person's earlier conversations. */
const TOOLSETS_WITHOUT_FILES = ["web", "search", "x_search", "clarify", "hail"];

/** Whether the holder of a pinned key could read files through the adviser. */
function readsFiles({ preset, settings }: Agent): boolean {
  const toolsets = preset.parser === "hermes" ? settings.get("advice_toolsets")?.split(",") : undefined;
  return toolsets?.some((name) => !TOOLSETS_WITHOUT_FILES.includes(name)) ?? preset.advice.readsFiles;
}

/** `why` is whole sentences. */
function unconfinedRefusal({ name, sandbox }: Agent, why: string): HailError {
  const accept = `To accept that, pin it with: hail pin ${name} --apply --unsandboxed`;
  return new HailError(
    "refused",
    `${why} Without the sandbox, the key's holder can learn whatever ${name} can read, such as the account's ` +
      `SSH keys. ${sandbox ? `${accept}, and remove sandbox = true` : accept}`,
  );
}

/** The agent in the sandbox, if it can read files at all. Throws a `refused` error if no sandbox could hold it. */
export function confined(agent: Agent): Agent {
  const { name, preset, sandbox } = agent;
  if (sandbox || !readsFiles(agent)) return agent;
  if (!preset.gateway) return { ...agent, sandbox: sandboxFor(preset) };
  const narrower = preset.parser === "hermes"
    ? ` With advice_toolsets = "web" under [agents.${name}], it reads nothing there and needs none.`
    : "";
  throw unconfinedRefusal(agent, `no sandbox can hold ${name}, whose work may run in a gateway.${narrower}`);
}
