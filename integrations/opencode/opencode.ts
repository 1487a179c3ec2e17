// The part of OpenCode's API for terminal plugins that hail uses, as of 1.19.5.

import type { Fields } from "../common/fields.ts";

export interface ConversationInfo {
  readonly id: string;
  /** Present in a subagent's. */
  readonly parentID?: string;
  readonly directory: string;
  readonly title: string;
  /** Those of its last prompt. */
  readonly agent?: string;
  readonly model?: { readonly id: string; readonly providerID: string; readonly variant?: string };
  readonly time: { readonly created: number };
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
    readonly session: { readonly create: Call; readonly promptAsync: Call; readonly abort: Call };
    readonly permission: { readonly reply: Call };
    readonly question: { readonly reply: Call };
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
