// A chat that is over Telegram's rate limit takes nothing for up to a minute. So what can wait keeps below the limit,
// and leaves room for a new question.

/** About how many messages and edits a chat takes, and in how many seconds. */
const LIMITS = { group: { sends: 20, seconds: 60 }, private: { sends: 15, seconds: 15 } };
/** How many of those each kind of send leaves to the more urgent kinds. */
const KEPT_FREE = { newOutcome: 3, mirror: 5, oldOutcome: 8 };

export function isPrivateChat(chat: string): boolean {
  return /^\d/.test(chat);
}

export class TelegramPace {
  /** The last minute's sends, timed by `performance.now`. */
  #recent: { readonly chat: string; readonly at: number }[] = [];

  record(chat: string): void {
    const at = performance.now();
    this.#recent = [...this.#recent.filter((send) => send.at > at - LIMITS.group.seconds * 1000), {
      chat,
      at,
    }];
  }

  /** 0 if the send may be made now. */
  secondsToWait(chat: string, kind: keyof typeof KEPT_FREE): number {
    const { sends, seconds } = LIMITS[isPrivateChat(chat) ? "private" : "group"];
    const limiting = this.#recent.filter((send) => send.chat === chat).at(KEPT_FREE[kind] - sends);
    return limiting ? Math.max(0, seconds - (performance.now() - limiting.at) / 1000) : 0;
  }
}
