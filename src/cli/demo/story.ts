// What `hail demo` shows. Each line that it prints after a `$` is the line that it runs.

import { HailError } from "../../base/errors.ts";
import { isWindows } from "../../config/environment.ts";
import type { CliContext } from "../context.ts";
import { DemoShell } from "./demo_shell.ts";

const PROJECT = "shop";

const price = (formula: string): string => `echo $((${formula}))`;
const [COMMITTED, BROKEN] = [price("$1"), price("$1 - $1 * ($2 / 100)")];
const FIXES = { scout: price("$1 - $2"), sage: price("$1 - $1 * $2 / 100") };

const TEST = `total=$(sh price.sh 200 10)
[ "$total" = 180 ] || { echo "FAIL: 10% off 200 gave $total"; exit 1; }
echo "ok: 10% off 200 is 180"
`;

const REVIEWER = `if grep '^+.*/ 100' >/dev/null
then echo 'price.sh divides too early: $2 / 100 is 0, so nobody gets a discount.'
else echo 'I was sent no diff.'
fi
`;

const AGENTS = Object.keys(FIXES).map((name) =>
  `[agents.${name}]\ncommand = 'sh "$HOME/${name}.sh"'\nadvice_command = 'sh "$HOME/review.sh"'\n`
).join("\n");

const GIT_SET_UP =
  "git init -q && git add . && git -c user.name=Demo -c user.email=demo@example.com commit -qm Start";

const NEXT_STEPS = `That was scripted, and its throwaway home is gone. Next, with a real agent:
  hail claude "Say hello"     works at once if claude is on PATH; so do codex, hermes and others
  hail init                   writes your agents file
  hail add vps --preset hermes --host my-vps
  hail doctor                 checks every agent, at no cost`;

/** Makes the agents, and a project with a change that is not committed. False if git cannot be used. */
async function setUp(shell: DemoShell): Promise<boolean> {
  shell.write(".config/hail/agents.toml", AGENTS);
  shell.write("review.sh", REVIEWER);
  for (const [name, fix] of Object.entries(FIXES)) {
    shell.write(`${name}.sh`, `cat >/dev/null\necho '${fix}' >price.sh\necho 'Fixed the discount.'\n`);
  }
  shell.write(`${PROJECT}/test.sh`, TEST);
  shell.write(`${PROJECT}/price.sh`, `${COMMITTED}\n`);
  const hasGit = (await shell.run(PROJECT, GIT_SET_UP)).code === 0;
  shell.write(`${PROJECT}/price.sh`, `${BROKEN}\n`);
  if (!hasGit) {
    shell.write(
      `${PROJECT}/change.diff`,
      `--- a/price.sh\n+++ b/price.sh\n@@ -1 +1 @@\n-${COMMITTED}\n+${BROKEN}\n`,
    );
  }
  return hasGit;
}

async function play({ terminal, environment }: CliContext, shell: DemoShell): Promise<void> {
  const say = (comment: string): void => terminal.print(`\n# ${comment}`);
  /** Returns the first group of `wanted` in the line's output. */
  async function show(line: string, wanted = /()/): Promise<string> {
    terminal.print(`$ ${line}`);
    const { code, output } = await shell.run(PROJECT, line);
    if (output !== "") terminal.print(output);
    const found = wanted.exec(output)?.[1];
    if (code === 0 && found !== undefined) return found;
    throw new HailError(
      "other",
      `the demo stopped, since "${line}" did not do what it should. Please report this.`,
    );
  }

  terminal.print("The agents scout and sage are scripted: no model, account or network. The rest is real.");
  const hasGit = await setUp(shell);
  const canRace = hasGit && !isWindows(environment);
  say("Have your change reviewed, read-only.");
  await show(`${hasGit ? "git diff" : "cat change.diff"} | hail sage --mode advice "Review this"`);

  if (!canRace) {
    say(
      `Left out: a race of two agents in worktrees, and applying the winner. ${
        hasGit ? "Windows has neither." : "Both need git."
      }`,
    );
    await show(`hail wait ${await show('hail send sage "Fix the discount"', /^(k-\w+)/m)}`);
    say("Catch up, as you would in the morning.");
    await show("hail recap");
    await show("sh test.sh");
    return;
  }
  say("Race two agents, each in a worktree of its own. Your test is the judge.");
  const race = await show('hail send scout,sage --check "sh test.sh" "Fix the discount"', /^(\S+) \(scout /m);
  const winner = await show(`hail wait ${race} 2>/dev/null`, /^(k-\w+) +sage /m);
  say("Catch up, as you would in the morning.");
  await show("hail recap");
  say("Your files are untouched until you take the winner's work.");
  await show(`hail apply ${winner}`);
  await show("sh test.sh");
}

export async function tellStory(cli: CliContext, signal: AbortSignal): Promise<void> {
  const shell = new DemoShell(cli.environment, signal);
  await play(cli, shell).finally(() => shell.close());
  cli.terminal.print(`\n${NEXT_STEPS}`);
}
