import assert from "node:assert/strict";
import { visibleQuotation } from "../../../src/base/text/quoting.ts";
import { approvalDraft } from "../../../src/decisions/approvals/approval_question.ts";
import { maskContent } from "../../../src/decisions/masked_content.ts";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { startNtfy } from "../../support/ntfy.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, filesHolding } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import type { FakeTelegram } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const KEY = `ghp_${"a1B2".repeat(9)}`;
const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
const PEM = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE KEY-----`).join(
  `\n${`${KEY_LINE}\n`.repeat(25)}`,
);
const ENV_FILE = `REGION=only-in-the-file\nGITHUB_TOKEN=${KEY}\n${PEM}\nLAST=line\n`;
const SECRETS = /a1B2|MIIEvQ/;

const sentTo = (telegram: FakeTelegram) =>
  telegram.posts.map(({ text, document, reply_markup }) =>
    `${text}${document?.bytes}${JSON.stringify(reply_markup)}`
  ).join("\n");

async function declinesMaskedRequest(machine: Machine, withBot: Machine, telegram: FakeTelegram) {
  const context = machine.write(".env", ENV_FILE);
  const asker = machine.start(["fake", "--mode=execute", "--context", context, `Deploy with ${KEY}`]);
  const message = await telegram.post(/> Deploy with \[redacted\][^]*Secrets are masked here/);
  assert.match(sentTo(telegram), /> REGION=only-in-the-file\n> GITHUB_TOKEN=\[redacted\][^]*> LAST=line/);
  assert.doesNotMatch(sentTo(telegram), SECRETS);
  assert.match(await withBot.ok(["human", "pending", "--json"]), new RegExp(`Deploy with ${KEY}`));
  // The terminal and the page show this copy.
  const [exact] = filesHolding(withBot, KEY_LINE).filter((path) => path.includes("questions/"));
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

Deno.test("Telegram gets an approval masked and marked, and nothing of its context stays", async () => {
  await using machine = new Machine();
  const { telegram, tables } = await startPhone(machine);
  machine.fake(RECORDER, {}, tables);
  await declinesMaskedRequest(machine, machine, telegram);
});

Deno.test("the same holds through another machine's bot", needs("sshd"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine);
  far.script("hail", `exec ${HAIL} "$@"`);
  const { telegram } = await startPhone(far);
  machine.fake(RECORDER, {}, { human: { host: "box" } });
  await declinesMaskedRequest(machine, far, telegram);
});

Deno.test(
  "Discord and ntfy get a question's title, choices and files masked, and its asker the exact choice",
  needs("ntfy"),
  async () => {
    await using discord = new FakeDiscord();
    await using machine = new Machine();
    const { url, received } = await startNtfy(machine);
    machine.configure({
      ntfy: { url, topic: "alerts" },
      discord: {
        token_file: machine.write("token", TOKEN, 0o600),
        api_base: discord.apiBase,
        user_id: OWNER.id,
      },
    });
    const picture = Uint8Array.from({ length: 100_000 }, (_, i) => i % 251);
    const files = [machine.write(".env", ENV_FILE), machine.write("a.png", picture)].flatMap((
      path,
    ) => ["-a", path]);
    const asker = machine.start([
      "human",
      "ask",
      "-t",
      `Use ${KEY}`,
      "-m",
      PEM.replace(/^/, "Or:\n"),
      "-c",
      `a=Take ${KEY}`,
      ...files,
    ]);
    const message = await discord.post("Secrets are masked here");
    const alerts = await until("the alert is there", async () => (await received()).length > 0 && received());
    assert.match(alerts[0].message, /Secrets are masked here/);
    const [text, image] = discord.posts.flatMap(({ files }) => files);
    assert.match(await text.text(), /GITHUB_TOKEN=\[redacted\]/);
    assert.doesNotMatch(JSON.stringify([alerts, discord.posts, await text.text()]), SECRETS);
    assert.deepEqual(await image.bytes(), picture);
    await discord.untilHeard();
    await discord.tap(message, "Take [redacted]");
    await endsWith(asker, 0, `Take ${KEY}\n`);
  },
);

Deno.test("a permission prompt's JSON and an owner gate's quotation are masked, wherever the message is cut", () => {
  for (let padding = 1300; padding < 1520; padding += 7) {
    const file = `${"x".repeat(padding)}\n${ENV_FILE}`;
    for (const text of [file, JSON.stringify({ content: file }, null, 2)].map(visibleQuotation)) {
      const draft = approvalDraft({ title: "Allow?", text, yes: "Allow", asker: "claude" }, {});
      const { body, uploads: [{ bytes }] } = maskContent({ ...draft, body: draft.maskedBody });
      const whole = new TextDecoder().decode(bytes);
      assert.doesNotMatch(body + whole, /ghp_a|MIIE/);
      assert.match(whole, /LAST=line/);
    }
  }
});
