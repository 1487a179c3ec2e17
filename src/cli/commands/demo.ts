import { HailError } from "../../base/errors.ts";
import { shellCommand } from "../../base/text/shell_quote.ts";
import { asAsk } from "../../calls/ask.ts";
import { submit } from "../../calls/submit.ts";
import { RUNTIME_ASSIGNMENTS, selfCommand } from "../../runner/self.ts";
import { defineCommand } from "../command.ts";
import { askCommand } from "./ask.ts";
import { logCommand, threadCommand } from "./threads.ts";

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

export const demoCommand = defineCommand({
  synopsis: "demo",
  brief: "See hail at work, with no account or config",
  access: "all",
  needs: "programs",
  async run(cli) {
    const { environment, terminal } = cli;
    const home = Deno.makeTempDirSync({ prefix: "hail-demo-" });
    const ownVariables = Object.entries(environment.variables).filter(([name]) => !name.startsWith("HAIL_"));
    const HAIL_CONFIG = `${home}/agents.toml`;
    const demo = cli.withVariables({ ...Object.fromEntries(ownVariables), HAIL_HOME: home, HAIL_CONFIG });
    const { addAgent } = await import("../../setup/edit_config.ts");
    try {
      for (const [name, peer] of [["scout", "sage"], ["sage", "scout"]] as const) {
        const command = shellCommand(["env", ...RUNTIME_ASSIGNMENTS, ...selfCommand(), "_demo-agent", peer]);
        await addAgent(HAIL_CONFIG, name, { command });
      }
      terminal.print(INTRODUCTION);
      terminal.print(`\n$ hail scout --thread ${THREAD} "${MESSAGE}"`);
      const code = await askCommand.run(demo, { thread: THREAD }, "scout", MESSAGE);
      terminal.print(`\n$ hail thread ${THREAD} --tree`);
      await threadCommand.run(demo, { tree: true }, THREAD);
      terminal.print("\n$ hail log");
      await logCommand.run(demo, {});
      terminal.print(`\n${NEXT_STEPS}`);
      return code;
    } finally {
      await demo.close();
      Deno.removeSync(home, { recursive: true });
    }
  },
});

export const demoAgentCommand = defineCommand({
  synopsis: "_demo-agent <peer>",
  brief: "A scripted agent of hail demo, which never knows the answer and always asks its peer",
  access: "none",
  needs: "programs",
  readsOwnArguments: true,
  async run(cli, _, peer = "") {
    await cli.terminal.readInput();
    const services = await cli.services();
    const request = { agent: peer, message: `${cli.caller} here. What do you make of it?` };
    try {
      const { reply } = await cli.interruptible((signal) => submit(request, services, asAsk({ signal })));
      cli.terminal.print(`(scripted) ${peer} says: ${reply.replace("(scripted) ", "")}`);
    } catch (error) {
      if (!(error instanceof HailError && error.kind === "refused")) throw error;
      cli.terminal.print("(scripted) I may ask no further, so: the disk was full.");
    }
  },
});
