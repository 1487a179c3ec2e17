import { selfCommand } from "../../runner/self.ts";
import { addAgent } from "../../setup/edit_config.ts";
import { shellCommand } from "../../text/shell_quote.ts";
import { Session } from "../session.ts";
import * as ask from "./ask.ts";
import * as log from "./log.ts";

const MESSAGE = "Why did last night's backup fail?";

const NEXT_STEPS = `That was scripted, and its throwaway home is gone. Next, with a real agent:
  hail claude "Say hello"     works at once if claude is on PATH; so do codex, hermes and others
  hail init                   writes your agents file
  hail add vps --preset hermes --host my-vps
  hail doctor                 checks every agent, at no cost`;

export async function run({ environment, terminal }: Session): Promise<number> {
  const home = Deno.makeTempDirSync({ prefix: "hail-demo-" });
  const ownVariables = Object.entries(environment.variables).filter(([name]) => !name.startsWith("HAIL_"));
  const variables = {
    ...Object.fromEntries(ownVariables),
    HAIL_HOME: home,
    HAIL_CONFIG: `${home}/agents.toml`,
  };
  const session = new Session({ ...environment, variables }, terminal);
  try {
    await addAgent(variables.HAIL_CONFIG, "scout", {
      command: shellCommand([...selfCommand(), "_demo-agent"]),
    });
    terminal.print("The agent in this demo is scripted: no model, account or network. The rest is real.");
    terminal.print(`\n$ hail scout "${MESSAGE}"`);
    const code = await ask.run(session, {}, "scout", MESSAGE);
    terminal.print("\n$ hail log");
    log.run(session, {});
    terminal.print(`\n${NEXT_STEPS}`);
    return code;
  } finally {
    await session.close();
    Deno.removeSync(home, { recursive: true });
  }
}
