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
