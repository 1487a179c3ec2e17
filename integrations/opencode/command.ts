import { setTimeout as delay } from "node:timers/promises";
import { startDaemon } from "../common/sockets.ts";
import { oneLine } from "../common/text.ts";
import type { OpenCode } from "./opencode.ts";
import type { Uplink } from "./uplink.ts";

const CONFIRM_LIMIT_MS = 5000;
/** Enter after a bare `/hail` takes the topmost, which must not share. */
const WORDS = {
  status: "Show whether this session is shared",
  connect: "Share this session",
  disconnect: "Stop sharing this session",
};

/** Carries out `/hail WORD`, and returns what to tell the person. */
async function run(word: string, uplink: Uplink | undefined): Promise<string> {
  if (!Object.hasOwn(WORDS, word)) return "Use /hail connect, disconnect or status.";
  if (!uplink) return "OpenCode is still starting. Try again in a moment.";
  if (word !== "status") uplink.choose(word === "connect");
  if (word === "disconnect") return "This session is no longer shared.";
  if (word === "connect" && !uplink.refusal) {
    if (!uplink.link.isRegistered) await startDaemon();
    uplink.link.hurry();
    for (const end = Date.now() + CONFIRM_LIMIT_MS; !uplink.isShared && Date.now() < end;) await delay(50);
  }
  if (uplink.refusal) {
    return `The daemon refused this session (${uplink.refusal}). ` +
      "Run hail install opencode and hail daemon restart, then start OpenCode again.";
  }
  if (!uplink.link.isRegistered) return "No daemon answers. /hail connect starts one.";
  return uplink.isShared
    ? `Shared as ${uplink.name}.`
    : `${uplink.name} is not shared. /hail connect shares it.`;
}

/** Adds `/hail WORD`, which never reaches the model, and the same to the palette. */
export function addCommand(api: OpenCode, uplink: () => Uplink | undefined): void {
  function carryOut(word: string): void {
    run(word, uplink())
      .catch((error) => `The daemon did not start: ${oneLine(String(error), 200)}. Run: hail daemon start`)
      .then((message) => api.ui.toast({ title: "hail", message, variant: "info" }))
      .catch(() => {});
  }
  const commands = Object.entries(WORDS).map(([word, title]) => ({
    namespace: "palette",
    name: `hail.${word}`,
    category: "hail",
    title,
    slashName: `hail ${word}`,
    run() {
      api.ui.dialog.clear();
      carryOut(word);
    },
  }));
  api.keymap.registerLayer({ commands });

  // A plugin's command takes no words: after the space OpenCode closes its list, and would send the line to the model.
  api.keymap.intercept("key", ({ event, consume }) => {
    if (event.name !== "return" || event.shift || event.meta || api.ui.dialog.open) return;
    const editor = api.renderer.currentFocusedEditor;
    const [isCommand, word] = /^\/hail +(\S*) *$/.exec(editor?.plainText ?? "") ?? [];
    if (!isCommand) return;
    consume();
    editor?.clear();
    carryOut(word || "status");
  });
}
