import type { Machine } from "../machine.ts";
import { until } from "../waiting.ts";
import { installLiveClaude, openLiveClaude } from "./claude.ts";
import { CuedModel } from "./cued_model.ts";

/**
 * Real Claude Code in tmux, as a shared session that has had no turn yet. Make a cue with `model.cue`, with steps
 * from the `claude` row, and send its `prompt` from the page or with `terminal.enter`. It needs claude and tmux.
 */
export async function shareClaude(machine: Machine) {
  const model = new CuedModel();
  await installLiveClaude(machine, model.script);
  await machine.ok(["daemon", "start"]);
  const terminal = await openLiveClaude(machine, "scratch");
  const isClaude = ({ name }) => name.endsWith("/claude");
  await until("Claude Code is listed", async () => (await machine.json(["sessions"])).some(isClaude));
  await terminal.enter("/hail connect");
  const [, name] = /Shared as (\S+claude)/.exec(await terminal.shows(/Shared as \S+claude/))!;
  return { model, terminal, name };
}

/** The same for several, each shared by the name of its tmux session, which must be like `project/work`. */
export async function shareClaudes(machine: Machine, ...names: string[]) {
  const model = new CuedModel();
  await installLiveClaude(machine, model.script);
  await machine.ok(["daemon", "start"]);
  const terminals = await Promise.all(names.map((name) => openLiveClaude(machine, name)));
  await until("all are listed", async () => {
    const listed = (await machine.json(["sessions"])).map(({ name }) => name);
    return names.every((name) => listed.includes(name));
  });
  return { model, terminals };
}
