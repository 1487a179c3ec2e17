// hail's plugin for OpenCode's terminal. `hail install opencode` copies this folder, and OpenCode loads it as it is.
// `opencode run` and `opencode serve` load no such plugin.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import process from "node:process";
import type { Fields } from "../common/fields.ts";
import { addCommand } from "./command.ts";
import { CONVERSATION_EVENTS } from "./conversation.ts";
import type { OpenCode } from "./opencode.ts";
import { Screen } from "./screen.ts";
import { Uplinks } from "./uplinks.ts";

/** No event tells a plugin that the screen has moved to another conversation. Drafts go at the same pace. */
const LOOK_MS = 100;
const TMUX_LIMIT_MS = 5000;

function findTmux(): Promise<Fields | undefined> {
  const { TMUX, TMUX_PANE } = process.env;
  if (!TMUX || !TMUX_PANE) return Promise.resolve(undefined);
  const args = ["-u", "display-message", "-p", "-t", TMUX_PANE, "#{session_name}\n#{window_name}"];
  return new Promise((resolve) => {
    execFile("tmux", args, { timeout: TMUX_LIMIT_MS }, (error, output) => {
      const [session, window] = output.split("\n");
      resolve(error ? undefined : { session, window });
    });
  });
}

function follow(api: OpenCode): void {
  const screen = new Screen(api);
  let uplinks: Uplinks | undefined;

  /** A fault here is hail's own, and must not disturb the person's work. */
  function guarded(where: string, work: () => void): void {
    try {
      work();
    } catch (fault) {
      uplinks?.shown?.link.report(where, fault);
    }
  }

  function look(): void {
    const session = screen.current();
    screen.advance();
    if (session) uplinks?.follow(session, screen.atWork());
    uplinks?.refresh(true);
  }

  for (const type of [...CONVERSATION_EVENTS, "session.created", "permission.asked", "question.asked"]) {
    api.event.on(type, ({ properties }) =>
      guarded(type, () => {
        screen.take(type, properties);
        if (type !== "message.part.delta") uplinks?.refresh();
      }));
  }
  addCommand(api, () => uplinks?.shown);
  const timer = setInterval(() => guarded("look", look), LOOK_MS).unref();
  api.lifecycle.onDispose(() => {
    clearInterval(timer);
    guarded("close", () => uplinks?.close("OpenCode has quit"));
  });
  findTmux().catch(() => undefined).then((tmux) => {
    uplinks = new Uplinks({
      instance: randomUUID(),
      tmux,
      toolRunsFor: (session) => screen.toolRunsFor(session),
    });
  });
}

export default {
  id: "hail",
  tui(api: OpenCode): void {
    // An agent that hail runs has these, and so has all that it starts.
    if (!process.env.HAIL_THREAD && !process.env.HAIL_HOP) follow(api);
  },
};
