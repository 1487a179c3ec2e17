import type { Bot } from "./bot.ts";

export const PRIVACY_ADVICE =
  "where privacy mode shows it only taps, replies and commands with its name. Make the bot an admin of the group";

export function isGroup(chat: string): boolean {
  return chat.startsWith("-");
}

/** Telegram's privacy mode is on by default. It hides a group's other messages from a bot that is no admin. */
export async function seesOnlyReplies(bot: Bot, chat: string, signal: AbortSignal): Promise<boolean> {
  if (!isGroup(chat)) return false;
  const { id: user_id, can_read_all_group_messages } = await bot.call(
    (api, signal) => api.getMe(signal),
    signal,
  );
  if (can_read_all_group_messages) return false;
  const chat_id = bot.currentChat(chat);
  // A chat that has moved or is gone refuses this. The next send deals with that.
  const member = await bot.call((api, signal) => api.getChatMember({ chat_id, user_id }, signal), signal)
    .catch((error) => error.kind === "refused" ? undefined : Promise.reject(error));
  return member !== undefined && member.status !== "administrator";
}
