import { shellCommand } from "../../base/text/shell_quote.ts";
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../../runner/self.ts";
import { addAgent } from "../../setup/edit_config.ts";
import { Session } from "../session.ts";
import * as ask from "./ask.ts";
import * as log from "./log.ts";
import * as threads from "./threads.ts";

const INTRODUCTION =
  `The two agents in this demo are scripted: no model, account or network. The rest is real.
Each passes every question to the other, which would never end without a guard.`;

const THREAD = "backup";
const MESSAGE = "Why did last night's backup fail?";

const NEXT_STEPS = `That was scripted, and its throwaway home is gone. Next, with a real agent:
  hail claude "Say hello"     works at once if claude is on PATH; so do codex, hermes and others
  hail init                   writes your agents file
  hail add vps --preset hermes --host my-vps
  hail doctor                 checks every agent, at no cost`;

export async function run({ environment, terminal }: Session): Promise<number | void> {
  const home = Deno.makeTempDirSync({ prefix: "hail-demo-" });
  const ownVariables = Object.entries(environment.variables).filter(([name]) => !name.startsWith("HAIL_"));
  const variables = {
    ...Object.fromEntries(ownVariables),
    HAIL_HOME: home,
    HAIL_CONFIG: `${home}/agents.toml`,
  };
  const session = new Session({ ...environment, variables }, terminal);
  try {
    for (const [name, peer] of [["scout", "sage"], ["sage", "scout"]] as const) {
      await addAgent(variables.HAIL_CONFIG, name, {
        command: shellCommand(["env", ...RUNTIME_ASSIGNMENTS, ...selfCommand(), "_demo-agent", peer]),
      });
    }
    terminal.print(INTRODUCTION);
    terminal.print(`\n$ hail scout --thread ${THREAD} "${MESSAGE}"`);
    const code = await ask.run(session, { thread: THREAD }, "scout", MESSAGE);
    terminal.print(`\n$ hail thread ${THREAD} --tree`);
    threads.show(session, { tree: true }, THREAD);
    terminal.print("\n$ hail log");
    await log.run(session, {});
    terminal.print(`\n${NEXT_STEPS}`);
    return code;
  } finally {
    await session.close();
    Deno.removeSync(home, { recursive: true });
  }
}
