import type { Usage } from "./usage.ts";

/** The text of the ending of a live session's turn that somebody has stopped. */
export const TURN_STOPPED = "The turn was stopped.";

/** One thing that happens in an agent's work, in the same form whatever its program. Each has a `text`. */
export type Event =
  /** What the agent says. With `at`, it replaces all that was said from that UTF-16 position on. */
  | { readonly kind: "text"; readonly text: string; readonly at?: number }
  /** `text` is the tool's input as JSON. `id` pairs the start with the end. */
  | { readonly kind: "tool_start"; readonly text: string; readonly tool: string; readonly id: string }
  /** `text` is the tool's output. */
  | {
    readonly kind: "tool_end";
    readonly text: string;
    readonly tool: string;
    readonly id: string;
    readonly isOk: boolean;
  }
  /** `text` is the path of a file that a tool has changed, as the program gave it. */
  | { readonly kind: "file"; readonly text: string }
  /** The agent asks to use a tool. `text` is the tool's input as JSON. */
  | { readonly kind: "permission"; readonly text: string; readonly tool: string }
  /** `text` names a tool that the agent was not allowed to use. `id` is that of its step, if that is known. */
  | { readonly kind: "denial"; readonly text: string; readonly id?: string }
  /** All that the call has spent so far. */
  | { readonly kind: "usage"; readonly text: ""; readonly usage: Usage }
  /** The end of a turn. `text` is the answer, or else why there is none. */
  | { readonly kind: "ending"; readonly text: string; readonly isOk: boolean }
  /**
   * What the agent was told while it worked, or asked in a live session. `request` is the id of a steer or a prompt
   * that came through hail. In a session, `joinsTurn` marks one that began no turn of its own, and
   * `isAutomatic` one that its program submitted and the person did not write. `from` names the agent that sent one.
   */
  | {
    readonly kind: "prompt";
    readonly text: string;
    readonly request?: string;
    readonly joinsTurn?: boolean;
    readonly isAutomatic?: boolean;
    readonly from?: string;
  }
  /** What the agent's program remarked. With `request`, why a live session did not run that prompt. */
  | { readonly kind: "notice"; readonly text: string; readonly request?: string }
  /** The call has reached its bound on text, or on the other events, and no more of those are stored. */
  | { readonly kind: "cut"; readonly text: "text" | "steps" };
