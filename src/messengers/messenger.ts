// What the daemon needs of a messenger, and what a messenger may ask of the daemon. A messenger knows its service's
// rules. It keeps no state that matters, and never decides who may answer or whether an answer counts.

import type { Post } from "../store/deliveries.ts";
import type { Choice } from "../store/question_request.ts";

export interface OutgoingFile {
  /** hail's own copy. */
  readonly path: string;
  readonly filename: string;
  readonly kind: "image" | "document";
  readonly mediaType: string;
}

/** A question or a notice. All its text is an agent's. */
export interface OutgoingMessage {
  /** 12 hex digits. */
  readonly id: string;
  /** False for a notice, which has no controls. */
  readonly isQuestion: boolean;
  /** May be empty, and so may `body`, but not both. */
  readonly title: string;
  /** Markdown, of up to 100,000 characters. */
  readonly body: string;
  /** Set for an approval, whose body is not Markdown: a backtick in it is a part of the command. */
  readonly isVerbatim?: boolean;
  /** One line that says who is asking, and from where. */
  readonly from: string;
  /** The phone page, where the question can be answered too. Of up to 300 characters, and not an agent's. */
  readonly link?: string;
  /** Whether a secret was taken out of its text or files. Its message then shows `MASKED_REMARK`. */
  readonly isMasked?: boolean;
  readonly choices: readonly Choice[];
  readonly bodyListsChoices?: boolean;
  readonly allowsText: boolean;
  readonly declineLabel?: string;
  readonly attachments: readonly OutgoingFile[];
}

/** How long a listener that is stopped goes on responding to what it has taken already. */
export const LAST_RESPONSES_MS = 3000;

export const MASKED_REMARK =
  "Secrets are masked here. While a question is open, the terminal and the page show it exactly.";

/** One request to the service, and the message that it made. */
export type Send = (signal: AbortSignal) => Promise<Post | undefined>;

export interface Responder {
  readonly userId: string;
  readonly username: string;
}

/** `choice` is an index into the message's choices. */
export type Reaction = { readonly choice: number } | { readonly text: string } | { readonly declines: true };

export interface Verdict {
  readonly isAccepted: boolean;
  /** For the person, in hail's own words: at most 200 characters. */
  readonly words: string;
}

export interface TypedMessage extends Post {
  /** The message that it explicitly replies to. */
  readonly replyTo?: string;
  readonly text: string;
  /** Present if `text` is not all that the message means. It then counts for nothing, and its sender is told this. */
  readonly refusal?: string;
  /** Unix seconds. */
  readonly sentAt: number;
  readonly from: Responder;
}

/** For a message that holds more than text. `part` is as in "a photo". Half of an answer could mislead. */
export function onlyTextCounts(part: string): string {
  return `hail cannot pass on ${part}, so nothing of that message counts. Type what you mean, or tap a button.`;
}

export const EDIT_IS_IGNORED =
  "Your edit was not passed on: hail had read the first version. Send what you mean as a new message.";
export const REACTION_IS_IGNORED = "A reaction is no answer. Tap a button, or reply to the question.";

/** The values that a messenger keeps across restarts. */
export interface MessengerMemory {
  recall(key: string): string | undefined;
  remember(key: string, value: string): void;
}

const KEPT = 100;

/** A value for each of the latest few keys, kept across restarts under one `name`. */
export class RecentMessages {
  constructor(readonly memory: MessengerMemory, readonly name: string) {}

  #entries(): [string, string][] {
    return JSON.parse(this.memory.recall(this.name) || "[]");
  }

  get(key: string): string | undefined {
    return this.#entries().findLast(([at]) => at === key)?.[1];
  }

  set(key: string, value = ""): void {
    this.memory.remember(this.name, JSON.stringify([...this.#entries(), [key, value]].slice(-KEPT)));
  }
}

/** Where a listener hands what the person does. Each call is quick and synchronous, and has been stored when it returns. */
export interface AnswerReceiver extends MessengerMemory {
  /** Takes a tap or a submitted form. `post` is the message that bore the control. */
  react(question: string, reaction: Reaction, from: Responder, post: Post): Verdict;
  /** Why `from` could not type an answer to the question now. Undefined if they could. */
  objectionTo(question: string, from: Responder): Verdict | undefined;
  /** Takes text from the questions' chat. Undefined if it is no concern of any question, and gets no response. */
  read(message: TypedMessage): Verdict | undefined;
  /** Whether `post` belongs to an open question that this user may answer. */
  awaitsAnswerAt(post: Post, userId: string): boolean;
  /**
   * Says why answers cannot be received, or with undefined that they can, which a listener says as soon as it knows.
   * `status` and `doctor` show it.
   */
  report(problem: string | undefined): void;
  /** Says why an answer to a question that has been posted may be gone for good. */
  recordLoss(problem: string): void;
  /** Says that every answer given before `time`, by `uptime`, has been handed over. Only a round trip shows that. */
  recordCaughtUp(time: number): void;
}

/** Its message names the cause and the next step, and holds no token. It has no `cause`, which might. */
export class MessengerError extends Error {
  /**
   * `refused`: trying again will not help. `unavailable`: it may be tried again, without risk of a second copy.
   * `limited`: the same, after `waitSeconds`. `uncertain`: it may have arrived, and must not be sent again.
   */
  constructor(
    readonly kind: "refused" | "unavailable" | "limited" | "uncertain",
    message: string,
    readonly waitSeconds = 0,
  ) {
    super(message);
  }
}

export interface Diagnosis {
  readonly state: "ok" | "warn" | "fail";
  readonly detail: string;
}

/** Its methods throw only `MessengerError`, end within a minute, and end at once when `signal` aborts. */
export interface Messenger {
  /**
   * The sends that make up a message, always the same ones in the same order. Each is made until it succeeds, perhaps
   * by a later daemon. The last is the message that has the controls.
   */
  sendsFor(outgoing: OutgoingMessage): readonly Send[];
  /** Takes the controls off the last send's message, and adds `outcome`, which may hold a person's text. */
  settle(post: Post, outgoing: OutgoingMessage, outcome: string, signal: AbortSignal): Promise<void>;
  /** Receives answers until `signal` aborts. It gets over failures by itself, reports them, and never throws. */
  listen?(signal: AbortSignal): Promise<void>;
  /** Has the listener make a round trip now, and call `recordCaughtUp` if it succeeds. Repeated until it has. */
  checkConnection?(): void;
  /** Whether a tap is lost if it is made before the listener has connected. */
  readonly dropsEarlyTaps?: boolean;
  /** Checks the token and the destination, without posting or listening. */
  diagnose(signal: AbortSignal): Promise<Diagnosis>;
}
