// All that hail knows of the programs whose sessions it follows. Each has a driver in live/drivers/, which finds its
// sessions, hands each to `SessionHost.join`, and from then on translates in both directions.

import type { AgentQuestion, PermissionPrompt } from "../agents/permissions.ts";
import type { Event } from "../base/event.ts";
import type { JsonObject } from "../base/text/json.ts";
import type { Environment } from "../config/environment.ts";
import type { Connection } from "../ipc/connection.ts";
import type { ProcessStart } from "../runner/processes.ts";
import type { Waiter } from "../store/waiters.ts";

/** What may be known of a session that is not shared. It holds nothing that was said. */
export interface FoundSession {
  /** The same after a restart of the daemon. A new conversation is a new session. */
  readonly id: string;
  /** The running program. A session that joins with the same one takes over its name. */
  readonly instance: string;
  /**
   * Whether the program has begun this conversation empty, and not left it since. Only such a one takes over the choice
   * to share the last. A resumed one or a fork has a past, which the person may never have meant to share.
   */
  readonly isNew?: boolean;
  /** For a program that runs several conversations at once: the ids of its other sessions that go on. */
  readonly beside?: readonly string[];
  /** With `beside`, the session whose place on the screen this one has taken. Its own id where it only joins again. */
  readonly follows?: string;
  /** With `beside`, whether it is the one on the screen. That one has the program's name, and the others a number. */
  readonly isShown?: boolean;
  /** The name of the program's preset, such as `claude`. */
  readonly program: string;
  readonly dir: string;
  /** The program's process. Once that has gone, a session that is offline has ended. */
  readonly pid?: number;
  /** In place of `folder/program`, where the program's protocol names its sessions. */
  readonly name?: string;
  /** The id of an offline session whose name it may take, since that one's terminal has closed. */
  readonly takesNameOf?: string;
  /** The name of its tmux session and window, where it runs in one. */
  readonly tmux?: { readonly session: string; readonly window?: string };
  readonly status: SessionStatus;
  /**
   * What the person has last chosen inside the program, if they have. One that hail has heard before does not undo a
   * later `hail sessions share` or `unshare`. So give a choice that hail has missed to `choose` too, just after joining.
   * It is this conversation's own. Only a choice to share may move on with the program, and only to a new conversation.
   */
  readonly share?: boolean;
  /**
   * Whether the person has unshared a conversation that the program was in before, and hail has not heard of it. The
   * program must keep that choice, and give it as `share` when it returns there.
   */
  readonly followsUnshare?: boolean;
  /** Where a transcript that is new to hail begins. A cursor is the driver's own count within the conversation. */
  readonly since: number;
}

/** Where a session runs, which gives it its name and may share it. */
export type SessionOrigin = Pick<FoundSession, "instance" | "pid" | "tmux" | "takesNameOf">;

export interface OfflineSession extends SessionOrigin {
  /** When hail last had it, in Unix seconds. */
  readonly seen: number;
}

/**
 * `waiting` is for a permission, a question or a plan. `failed` is idle, after a turn that failed. `held` is idle, and
 * takes no prompt from outside until the person sends input in its terminal.
 */
export type SessionStatus = "idle" | "busy" | "waiting" | "failed" | "held";

/** That of work which may outlast a turn, such as a background subagent's. It keeps no prompt from being taken. */
export type BackgroundStatus = "busy" | "waiting";

export interface SessionPrompt {
  /** Comes back as `request` in the prompt's event. A driver delivers each id at most once. */
  readonly id: string;
  readonly text: string;
  /** During a turn, `steer` joins it, `queue` waits for its end, and `refuse` sends nothing. Idle, all start one. */
  readonly ifBusy: "steer" | "queue" | "refuse";
  /** False for another agent's words, which the model must not be given as the person's. */
  readonly isPersons: boolean;
  /** The device on which the person typed it. */
  readonly from?: string;
}

export interface Phone {
  readonly deviceId: string;
  readonly name: string;
  readonly state: "connected" | "driving" | "offline";
}

/** Why a prompt provably did not reach the model. */
export interface PromptRefusal {
  readonly isBusy: boolean;
  /** As in the status `held`. */
  readonly isHeld?: boolean;
  readonly reason: string;
}

/** A waiter that runs under a session's process. */
export interface ToolCaller extends Pick<Waiter, "toolCall" | "since"> {
  /** When the session's process started the child that is the waiter, or is above it. */
  readonly started?: ProcessStart;
}

/** What hail does to a session. */
export interface SessionDriver {
  /**
   * Called after joining, and at each change of sharing or name. Once shared, the driver reports the messages after
   * `cursor` and the open dialogs, calls `caughtUp`, and goes on with what is new. Otherwise nothing that is said may
   * leave the program.
   */
  share(isShared: boolean, cursor: number): void;
  /** Resolves once the program has taken or refused it. Throws if that is not known. */
  prompt(prompt: SessionPrompt): Promise<PromptRefusal | undefined>;
  /** Ends the turn that runs, if one does, and its shell command. */
  stop(): void;
  /** hail has let go of the session. The program goes on, and its driver may join it again, unless another has. */
  close(isReplaced?: boolean): void;
  /**
   * Whether the id is that of this conversation or of a subagent's. It is for a program whose tools do not run under the
   * session's process, and are told the id instead.
   */
  hasConversation?(id: string): boolean;
  /**
   * Whether a tool of this conversation's running turn, or of a subagent's, is behind the wait. It is for a program whose
   * process can have other conversations at work.
   */
  hasCaller?(caller: ToolCaller): boolean;
  /** Who has the page open, for a program that can show it. */
  showPhones?(phones: readonly Phone[]): void;
}

/** What a driver reports. What is said while the session is not shared is dropped. */
export interface SessionReports {
  /** As the person types it after `live:`. */
  readonly name: string;
  readonly isShared: boolean;
  /** Up to here, the transcript has no gap. */
  readonly cursor: number;
  status(status: SessionStatus, background?: BackgroundStatus): void;
  title(title: string): void;
  /** The person's `/hail connect` or `/hail disconnect`. */
  choose(isShared: boolean): void;
  /** All of the message that is streaming. */
  draft(text: string): void;
  /**
   * The unmasked events of one finished message, in the conversation's order. Those at a `cursor` are stored once,
   * however often they come. A turn begins with a `prompt`, and has one `ending`, whose text is not in a `text` too.
   * In place of a cursor, a message that has no place in the count may have an id, by which it is stored once too.
   */
  message(events: readonly Event[], cursor?: number | string): void;
  caughtUp(): void;
  /** The messages so far are from an earlier run of the program, in which the conversation was another session. */
  resumed(): void;
  /** A prompt that the program had taken, and then did not run. */
  promptFailed(id: string, reason: string): void;
  /**
   * Each mirrors a dialog that stays open in the terminal. Abort `signal` when it closes there. Undefined, where the
   * person has not answered through hail, must leave the dialog as it is. False, where they have declined, must close
   * it, since nothing else is left to answer it from outside. Neither throws.
   */
  askPermission(prompt: PermissionPrompt, signal: AbortSignal): Promise<boolean | undefined>;
  askQuestion(question: AgentQuestion, signal: AbortSignal): Promise<string | false | undefined>;
  /** The last report. `offline` is a lost connection, after which the session may join again. */
  leave(how: "ended" | "offline"): void;
}

export interface SessionHost {
  /** Throws a `HailError` if the session is not taken. `driver.share` is first called once this has returned. */
  join(session: FoundSession, driver: SessionDriver): SessionReports;
  /** The person has returned to a session that went on beside the screen's. It takes that one's name. */
  show(id: string): void;
  /** The `instance` with which a session has joined last, for a driver that cannot tell by itself after a restart. */
  instanceOf(id: string): string | undefined;
  /** The program's sessions that are offline, by id, each with what it would join as to be the same again. */
  offlineOf(program: string): ReadonlyMap<string, OfflineSession>;
  /**
   * For a program whose work can outlast a session's process. None of its offline sessions ends until the function that
   * this returns is called.
   */
  awaitReturns(program: string): () => void;
}

export interface DriverContext {
  readonly host: SessionHost;
  readonly environment: Environment;
  /** Writes to the daemon's log. */
  readonly warn: (problem: string) => void;
}

export interface RunningDriver {
  /** Is offered each frame on the daemon's own socket. True if it was one of this driver's. */
  take?(frame: JsonObject, connection: Connection): boolean;
  /** Called as the daemon ends, once each session's `close` has been. */
  close(): void | Promise<void>;
}

/** The daemon's start waits for it, so it must not wait for the program. */
export type StartDriver = (context: DriverContext) => RunningDriver | Promise<RunningDriver>;
