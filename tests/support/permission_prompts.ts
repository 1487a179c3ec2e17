import type { Machine } from "./machine.ts";
import { OWNER, startTelegram } from "./telegram/fake.ts";
import { until } from "./waiting.ts";

/** Configures the agent `peer`, and a person who answers from the Telegram fake. */
export async function withPhone(machine: Machine, peer: object, tables: object = {}) {
  const { telegram, table } = await startTelegram(machine);
  machine.configure({ agents: { peer }, telegram: { ...table, allowed_users: [OWNER] }, ...tables });
  const seen = new Set();
  /** The next message with buttons. A long question has them on its last part. */
  const question = async () => {
    const message = await until(
      "a question is posted",
      () => telegram.posts.find((post) => !seen.has(post) && telegram.buttons(post).length > 0),
    );
    seen.add(message);
    return message;
  };
  /** Taps the button that `label` matches on the next question, and returns the text that was shown. */
  const answer = async (label: RegExp) => {
    const message = await question();
    const { text } = message;
    await telegram.tap(message, telegram.buttons(message).find((button) => label.test(button.text)).text)();
    return text;
  };
  return { telegram, question, answer };
}
