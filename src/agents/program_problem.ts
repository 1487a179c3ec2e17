import { plainText } from "../base/text/plain_text.ts";
import { shellQuote } from "../base/text/shell_quote.ts";
import type { Agent } from "../config/agent.ts";
import type { ProgramCheck } from "../runner/job.ts";

/** The agent's `path` with the folder in which the missing program was found, if that is all that it lacks. */
export function mendedPath(agent: Agent, { verdict, name, foundIn }: ProgramCheck): string[] | undefined {
  const isOffPath = (verdict === "no-program" || verdict === "no-interpreter") && !/[/\r]/.test(name);
  return isOffPath && foundIn && !agent.path.includes(foundIn) ? [...agent.path, foundIn] : undefined;
}

function pathFix(agent: Agent, { foundIn }: ProgramCheck): string {
  const folders = [...agent.path, foundIn ?? "/its/folder"].map((at) => JSON.stringify(at));
  const advice = foundIn ? `It is in ${foundIn}, so put` : "Install it, or put";
  return `${advice} this under [agents.${agent.name}]:\n  path = [${folders.join(", ")}]`;
}

function describe(agent: Agent, check: ProgramCheck): string | undefined {
  const { verdict, name, foundIn } = check;
  const place = agent.host ? `on ${agent.host}` : "on this machine";
  const missing = name.includes("/")
    ? `does not exist ${place}`
    : `is not on the ${agent.host ? "non-interactive " : ""}PATH ${place}`;
  switch (verdict) {
    case "found":
      return undefined;
    case "not-executable":
      return `${name} ${place} is not an executable file. If it is the right one, run there:\n` +
        `  chmod +x ${shellQuote(name)}`;
    case "no-interpreter":
      if (name.endsWith("\r")) return `the script ${place} has Windows line ends. Save it with LF line ends.`;
      return `the interpreter ${name}, which the agent's program needs, ${missing}. ` +
        (name.includes("/") ? "Install it, or reinstall the agent." : pathFix(agent, check));
    case "no-program": {
      if (!name.includes("/")) return `the program ${name} ${missing}. ${pathFix(agent, check)}`;
      const key = agent.command === undefined ? "bin" : "command";
      const hint = foundIn ? ` There is one in ${foundIn}.` : "";
      return `the program ${name} ${missing}.${hint} Correct ${key} under [agents.${agent.name}].`;
    }
  }
}

/** What keeps the agent's program from starting, with the line that fixes it. Undefined if nothing does. */
export function programProblem(agent: Agent, check: ProgramCheck | undefined): string | undefined {
  const problem = check && describe(agent, check);
  return problem && plainText(problem);
}
