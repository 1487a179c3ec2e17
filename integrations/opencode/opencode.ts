// The part of OpenCode's API for terminal plugins that hail uses, as of 1.19.5.

import { type Fields, fieldsOf } from "../common/fields.ts";

export interface ConversationInfo {
  readonly id: string;
  /** Present in a subagent's. */
  readonly parentID?: string;
  readonly directory: string;
  readonly title: string;
  /** Present after /undo, with the first message that is hidden. */
  readonly revert?: { readonly messageID: string };
  /** Those of its last prompt. */
  readonly agent?: string;
  readonly model?: { readonly id: string; readonly providerID: string; readonly variant?: string };
}

/** A permission prompt or a question. */
export interface DialogRequest extends Fields {
  readonly id: string;
  readonly tool?: { readonly messageID: string; readonly callID: string };
}

type Call = (parameters: Fields) => Promise<{ readonly data?: unknown; readonly error?: unknown }>;

interface KeyPress {
  readonly event: { readonly name: string; readonly shift?: boolean; readonly meta?: boolean };
  consume(): void;
}

export interface OpenCode {
  readonly route: {
    readonly current: { readonly name: string; readonly params?: Fields };
    navigate: Navigate;
  };
  readonly state: {
    readonly ready: boolean;
    readonly path: { readonly directory: string };
    readonly session: {
      get(id: string): ConversationInfo | undefined;
      permission(id: string): readonly DialogRequest[];
      question(id: string): readonly DialogRequest[];
    };
    part(messageId: string): readonly Fields[];
  };
  readonly client: {
    readonly session: {
      readonly create: Call;
      readonly promptAsync: Call;
      readonly abort: Call;
      readonly messages: Call;
      readonly deleteMessage: Call;
    };
    readonly permission: { readonly reply: Call };
    readonly question: { readonly reply: Call; readonly reject: Call };
  };
  readonly event: { on(type: string, handle: (event: { readonly properties: Fields }) => void): void };
  readonly keymap: {
    registerLayer(layer: { readonly commands: readonly Fields[] }): void;
    intercept(kind: "key", handle: (press: KeyPress) => void): void;
  };
  readonly renderer: { readonly currentFocusedEditor?: { readonly plainText: string; clear(): void } | null };
  readonly ui: { readonly dialog: { readonly open: boolean; clear(): void }; toast(toast: Fields): void };
  readonly lifecycle: { onDispose(dispose: () => void): void };
}

type Navigate = (name: "session", params: { readonly sessionID: string }) => void;

/** OpenCode's client returns an error, where one would expect it to throw. */
export async function dataOf(call: Promise<{ data?: unknown; error?: unknown }>): Promise<Fields> {
  const { data, error } = await call;
  if (error) throw error;
  return fieldsOf(data);
}

/** The conversation itself, or the one whose subagent it is. Undefined until the terminal knows of it. */
export function rootOf(api: OpenCode, id: string | undefined): string | undefined {
  const info = id === undefined ? undefined : api.state.session.get(id);
  return info?.parentID ? rootOf(api, info.parentID) : info?.id;
}
