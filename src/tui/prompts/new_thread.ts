import { configError } from "../../base/errors.ts";
import { excerpt } from "../../base/text/characters.ts";
import { missingConfig, NO_AGENTS_YET } from "../../calls/find_agent.ts";
import { LIVE_PREFIX } from "../../config/names.ts";
import { canBeAsked, listSessions } from "../../live/sessions.ts";
import { threadPage } from "../pages/thread.ts";
import type { Prompt, ScreenContext } from "../parts.ts";
import { composer } from "./composer.ts";
import { picker } from "./picker.ts";

/** Asks whom to write to, starting at `likely`, and then what. */
export function newThread(screen: ScreenContext, likely: string): Prompt {
  const { current: config, agents } = screen.config;
  const choices = [
    ...agents.map(({ name, description, preset }) => [name, description || preset.name] as const),
    ...listSessions(screen.journal).filter(canBeAsked)
      .map(({ name, dir }) => [LIVE_PREFIX + name, dir] as const),
  ];
  if (choices.length === 0) {
    throw config.exists ? configError(NO_AGENTS_YET) : missingConfig(config);
  }
  const width = Math.max(...choices.map(([agent]) => agent.length));
  const options = choices.map(([agent, detail]) => ({
    label: agent.padEnd(width),
    detail: excerpt(detail, 200),
    choose: () =>
      screen.ask(composer(screen, { agent }, (thread) => screen.open(threadPage(screen, thread)))),
  }));
  return picker("New thread with", options, choices.findIndex(([agent]) => agent === likely));
}
