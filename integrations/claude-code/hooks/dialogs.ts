import type { PermissionRequest } from "./claude.ts";

const MOST_CALLS = 64;
/** Between two dialogs, the session's state leaves `waiting` for a moment. */
export const GAP_MS = 500;

export interface Dialog {
  readonly id: string;
  readonly request: PermissionRequest;
  readonly toolUseId?: string;
  /** Gives the answer from outside, or nothing once the terminal has closed the dialog. */
  readonly closed: Promise<unknown>;
  close(decision?: unknown): void;
  wasShown: boolean;
}

const callKey = (tool: string, input: unknown): string => `${tool}\n${JSON.stringify(input)}`;

/**
 * The open permission prompts, questions and plans, a subagent's too. Claude Code does not tell a hook of a yes in the
 * terminal. The signs of one are that the tool runs or has its result, or that nothing waits any more.
 */
export class Dialogs {
  readonly open = new Map<string, Dialog>();
  /** The calls that may get a dialog, by their id, which a request does not name. */
  readonly #calls = new Map<string, string>();
  #isWaiting = false;
  #sweep?: ReturnType<typeof setTimeout>;

  constructor(readonly onChange: () => void) {}

  expect(toolUseId: string, tool: string, input: unknown): void {
    this.#calls.set(toolUseId, callKey(tool, input));
    if (this.#calls.size > MOST_CALLS) this.#calls.delete(this.#calls.keys().next().value!);
  }

  add(request: PermissionRequest): Dialog {
    const [id, key] = [crypto.randomUUID(), callKey(request.tool_name, request.tool_input)];
    const calls = [...this.#calls].filter(([, call]) => call.startsWith(`${request.tool_name}\n`));
    // A plan's request holds more than its call.
    const [toolUseId] = calls.find(([, call]) => call === key) ?? (calls.length === 1 && calls[0] || []);
    if (toolUseId) this.#calls.delete(toolUseId);
    let close!: Dialog["close"];
    const closed = new Promise((resolve) =>
      close = (decision) => {
        resolve(decision);
        if (this.open.delete(id)) this.onChange();
      }
    );
    const dialog = { id, request, toolUseId, closed, close, wasShown: this.#isWaiting };
    this.open.set(id, dialog);
    this.onChange();
    return dialog;
  }

  /** The call is past its dialog, if it had one. */
  settle(toolUseId: string): void {
    this.#calls.delete(toolUseId);
    for (const dialog of this.open.values()) if (dialog.toolUseId === toolUseId) dialog.close();
  }

  /** Claude Code shows a background subagent's dialog only once the hooks have returned. */
  get heldBack(): Dialog[] {
    return [...this.open.values()].filter(({ request }) => request.agent_id);
  }

  setWaiting(isWaiting: boolean): void {
    this.#isWaiting = isWaiting;
    clearTimeout(this.#sweep);
    const dialogs = [...this.open.values()];
    if (isWaiting) return dialogs.forEach((dialog) => dialog.wasShown = true);
    const shown = dialogs.filter(({ wasShown, request }) => wasShown && !request.agent_id);
    if (shown.length > 0) this.#sweep = setTimeout(() => shown.forEach((dialog) => dialog.close()), GAP_MS);
  }
}
