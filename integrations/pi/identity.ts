import { execFile } from "node:child_process";
import { basename } from "node:path";
import process from "node:process";

const TMUX_LIMIT_MS = 5000;
const PROJECT_AND_WORK = /^([\w.-]{1,64})\/([\w.-]{1,64})$/;

/** The register arguments that name a session. The daemon shares it unasked, unless it is a `fallback`. */
export interface Identity {
  readonly identity: "hail" | "proj" | "fallback";
  readonly sessionId: string;
  readonly piSessionId: string;
  readonly project: string;
  readonly work: string;
  readonly dir: string;
  readonly tmux?: true;
  readonly tmuxSocket?: string;
  readonly tmuxSession?: string;
  readonly tmuxPane?: string;
}

/** Empty where tmux does not answer. */
function askTmux(pane: string, variable: string): Promise<string> {
  const args = ["-u", "display-message", "-p", "-t", pane, `#{${variable}}`];
  return new Promise((resolve) => {
    execFile(
      "tmux",
      args,
      { timeout: TMUX_LIMIT_MS },
      (error, output) => resolve(error ? "" : output.trim()),
    );
  });
}

export async function findIdentity(dir: string, piSessionId: string): Promise<Identity> {
  const { TMUX, TMUX_PANE: tmuxPane } = process.env;
  const plain = { sessionId: piSessionId, piSessionId, dir, project: basename(dir) || "root", work: "pi" };
  if (!TMUX || !tmuxPane) return { ...plain, identity: "fallback" };

  const [tmuxSession, window, chosenId] = await Promise.all([
    askTmux(tmuxPane, "session_name"),
    askTmux(tmuxPane, "window_name"),
    askTmux(tmuxPane, "@hail_session"),
  ]);
  const [isNamed, project = plain.project, work = window || plain.work] =
    PROJECT_AND_WORK.exec(tmuxSession) ?? [];
  return {
    ...plain,
    identity: chosenId ? "hail" : isNamed ? "proj" : "fallback",
    sessionId: chosenId || piSessionId,
    project,
    work,
    tmux: true,
    tmuxSocket: TMUX.replace(/,\d+,-?\d+$/, ""),
    tmuxSession,
    tmuxPane,
  };
}
