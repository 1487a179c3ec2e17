import { MASK } from "./mask_secrets.ts";

/** Telegram's, Discord's and ntfy's. Looser than the journal's mask, since it is only for settings and arguments. */
const BOT_TOKENS =
  /(?<!\d)\d{5,}:[\w-]{10,}|(?<![\w-])[\w-]{20,}\.[\w-]{5,7}\.[\w-]{20,}|\btk_[a-z0-9]{20,}/g;

/** For an error that quotes a value, which may be a token that was pasted in the wrong place. */
export function withoutBotTokens(text: string): string {
  return text.replace(BOT_TOKENS, MASK);
}

export function holdsBotToken(text: string): boolean {
  return withoutBotTokens(text) !== text;
}
