import type { Config } from "../../config/config.ts";

/** hail's messages are written to follow "hail: ". Alone, one needs a capital, unless it starts with a name. */
export function sentence(message: string, { agents }: Pick<Config, "agents">): string {
  const [word] = /^[a-z]+(?= )/.exec(message) ?? [];
  if (!word || word === "hail" || agents.has(word)) return message;
  return message[0]!.toUpperCase() + message.slice(1);
}
