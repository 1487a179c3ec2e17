import assert from "node:assert/strict";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import { OWNER, TOKEN } from "../../support/discord/world.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { declinesMaskedRequest, ENV_FILE, KEY, PEM, SECRETS } from "../../support/masked_requests.ts";
import { startNtfy } from "../../support/ntfy.ts";
import { needs } from "../../support/programs.ts";
import { endsWith } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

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
