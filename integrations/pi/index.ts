// hail's extension for pi. `hail install pi` copies this folder, and pi loads it as it is.

import { getAgentDir, VERSION } from "@earendil-works/pi-coding-agent";
import { join } from "node:path";
import type { Fields } from "../common/fields.ts";
import { gate } from "./gate.ts";
import type { Pi } from "./pi.ts";
import { Session } from "./session.ts";
import { FORWARDED_EVENTS } from "./trim.ts";

export default function hail(pi: Pi): void {
  const settingsPath = join(getAgentDir(), "hail.json");
  /** Only in an interactive pi. */
  let session: Session | undefined;

  /** A fault here is hail's own, and must not disturb the person's work. */
  function on(name: string, handle: (session: Session, event: Fields) => void): void {
    pi.on(name, (event) => {
      const current = session;
      current?.link.guarded(name, () => handle(current, event));
    });
  }

  pi.on("session_start", ({ reason }, context) => {
    if (context.mode !== "tui" || session) return;
    session = new Session(pi, context, VERSION, reason);
    // Not awaited, since pi would wait too.
    session.run().catch(() => {});
  });
  on("session_shutdown", (ending, { reason }) => {
    session = undefined;
    ending.close(reason === "quit");
  });
  // These end the current run, which would otherwise start the held input in the session being left.
  on("session_before_switch", ({ turns }) => turns.leave());
  on("session_before_fork", ({ turns }) => turns.leave());

  on("agent_start", ({ turns }) => turns.onStart());
  on("agent_settled", ({ turns }, { aborted }) => turns.onSettled(aborted === true));
  on("ui_prompt_start", ({ turns }) => turns.onDialog(true));
  on("ui_prompt_end", ({ turns }) => turns.onDialog(false));
  on("session_info_changed", (current) => current.sendTitle());
  for (const name of FORWARDED_EVENTS) on(name, (current, event) => current.onEvent(event));

  pi.on("input", (input) => session?.turns.onInput(input) ? { action: "handled" } : undefined);
  // Not guarded: if the gate throws, pi blocks the call.
  pi.on("tool_call", (call, context) => session && gate(call, context, session.asks, settingsPath));

  pi.registerCommand("hail", {
    description: "Share this session with your phone: connect, disconnect or status",
    handler: (word, { ui }) =>
      ui.notify(session?.command(word.trim()) ?? "hail: only an interactive pi can be shared.", "info"),
  });
}
