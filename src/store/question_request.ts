// What a question says, as the journal stores it.

import type { ApprovalWay, Transport } from "../config/human.ts";
import type { MessengerName } from "../config/messengers.ts";

export interface Choice {
  readonly id: string;
  readonly label: string;
  readonly style?: "primary" | "danger";
}

/** Where a messenger takes a question. Only hashes, since an ntfy topic is a secret. */
export interface Address {
  /** The config's path and the messenger's variables. Two that share it agree after any edit of the file. */
  readonly source: string;
  /** Absent while the messenger is not set up. */
  readonly chat?: string;
  readonly answerers: string;
  /** Absent without a token, as for an agent, from which a token in a variable is kept. */
  readonly bot?: string;
  readonly isTokenInVariable: boolean;
}

export type Addresses = Readonly<Partial<Record<MessengerName, Address>>>;

/** Where a question comes from, as its asker tells it. The names are those of the JSON output. */
export interface QuestionOrigin {
  readonly host?: string;
  readonly user?: string;
  readonly cwd?: string;
  readonly agent?: string;
  readonly workspace_id?: string;
  readonly workspace_label?: string;
  readonly tab_id?: string;
  readonly pane_id?: string;
}

export interface AttachedFile {
  /** Where the asker had it. */
  readonly path: string;
  readonly filename: string;
  readonly size: number;
}

/** What a request's body was written from, for a face that can lay that out better than text can. */
export type BodySource =
  /** `input` is all that the tool was given, mostly as JSON. */
  | {
    readonly kind: "tool";
    readonly tool: string;
    readonly input: string;
    readonly folder: string;
    readonly host?: string;
  }
  /** An option for each choice, and the Markdown that goes before them. */
  | {
    readonly kind: "options";
    readonly body: string;
    readonly options: readonly { readonly label: string; readonly description?: string }[];
    readonly allowsSeveral: boolean;
  };

/** A question, or a notice, which waits for no answer. */
export interface QuestionRequest {
  readonly kind: "question" | "notice";
  readonly title: string;
  readonly body: string;
  readonly choices: readonly Choice[];
  /** Set where the body lists the choices, so that a text which has the body needs no list of its own. */
  readonly bodyListsChoices?: boolean;
  /** Only in the exact copy. */
  readonly source?: BodySource;
  readonly allowsText: boolean;
  /** What the button that declines says instead of "Decline". */
  readonly declineLabel?: string;
  readonly attachments: readonly AttachedFile[];
  /** From delivery on. 0 waits for ever. */
  readonly timeoutSeconds: number;
  readonly transports: readonly Transport[];
  /** Where its asker's settings send it, on each messenger. */
  readonly addresses?: Addresses;
  readonly origin: QuestionOrigin;
  /** Present for an approval, which takes one of `approvers` or a typed confirmation, in one of these ways. */
  readonly approveVia?: readonly ApprovalWay[];
  /** Set in the journal's copy, which chats get, if masking has changed its text or a file. */
  readonly isMasked?: boolean;
  /** The machine that it was passed on to, which alone can take its answer. */
  readonly relayHost?: string;
  /** Only in the exact copy of a question that the daemon passes on: the request that does so, with its ticket. */
  readonly relayOpening?: unknown;
}
