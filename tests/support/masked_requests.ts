import assert from "node:assert/strict";
import { visibleQuotation } from "../../src/base/text/quoting.ts";
import type { Machine } from "./machine.ts";
import { endsWith, filesHolding } from "./questions.ts";
import type { FakeTelegram } from "./telegram/fake.ts";
import { until } from "./waiting.ts";

export const KEY = `ghp_${"a1B2".repeat(9)}`;
export const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
export const PEM = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE KEY-----`).join(
  `\n${`${KEY_LINE}\n`.repeat(25)}`,
);
export const ENV_FILE = `REGION=only-in-the-file\nGITHUB_TOKEN=${KEY}\n${PEM}\nLAST=line\n`;
export const SECRETS = /a1B2|MIIEvQ/;

export const sentTo = (telegram: FakeTelegram) =>
  telegram.posts.map(({ text, document, reply_markup }) =>
    `${text}${document?.bytes}${JSON.stringify(reply_markup)}`
  ).join("\n");

export async function declinesMaskedRequest(machine: Machine, withBot: Machine, telegram: FakeTelegram) {
  const context = machine.write(".env", ENV_FILE);
  const asker = machine.start(["fake", "--mode=execute", "--context", context, `Deploy with ${KEY}`]);
  const message = await telegram.post(/> Deploy with \[redacted\][^]*Secrets are masked here/);
  assert.match(sentTo(telegram), /> REGION=only-in-the-file\n> GITHUB_TOKEN=\[redacted\][^]*> LAST=line/);
  assert.doesNotMatch(sentTo(telegram), SECRETS);
  assert.match(await withBot.ok(["human", "pending", "--json"]), new RegExp(`Deploy with ${KEY}`));
  // The terminal and the page show this copy.
  const [exact] = filesHolding(withBot, KEY_LINE).filter((path) => path.includes("payloads/question-"));
  assert.ok(withBot.read(exact).endsWith(visibleQuotation(ENV_FILE)));

  telegram.tap(message, "Decline");
  await endsWith(asker, 7);
  await telegram.post(/Declined/);
  assert.doesNotMatch(sentTo(telegram), SECRETS);
  for (const each of [machine, withBot]) {
    await until(
      "nothing of the file is left",
      () => ["only-in-the-file", KEY, KEY_LINE].every((text) => filesHolding(each, text).length === 0),
    );
  }
}
