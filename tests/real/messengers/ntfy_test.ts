import assert from "node:assert/strict";
import { Machine } from "../../support/machine.ts";
import { startNtfy } from "../../support/ntfy.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf, startAsking } from "../../support/questions.ts";
import { until } from "../../support/waiting.ts";

Deno.test(
  "real ntfy gets a notice with any title, and a long one in parts that join up",
  needs("ntfy"),
  async () => {
    await using machine = new Machine();
    const { received } = await startNtfy(machine);
    const body = `{"topic":"other"}\n${'배"\n'.repeat(3000)}end`;
    await machine.ok(["human", "notify", "-t", "배포 완료", "-m", body]);
    const messages = await received();
    assert.equal(messages[0].title, `배포 완료 (1/${messages.length})`);
    // The server trims each message.
    const squeezed = (text: string) => text.replace(/\s/g, "");
    assert.ok(squeezed(messages.map(({ message }) => message).join("")).startsWith(squeezed(body)));
  },
);

Deno.test("real ntfy tells of a question, but cannot be the only way to ask it", needs("ntfy"), async () => {
  await using machine = new Machine();
  const { received } = await startNtfy(machine);
  await machine.fails(1, ["human", "ask", "-t", "x"], /ntfy takes no answers/);
  const asker = startAsking(machine, "Both", ["--transport=local,ntfy"]);
  const id = await idOf(machine, "Both");
  const { message } = await until("the alert is there", async () => (await received())[0]);
  assert.match(message, new RegExp(`^Choices: Yes \\| No\n\nQuestion ${id} from`));
  await machine.ok(["human", "answer", id, "--choice=yes"]);
  await endsWith(asker, 0, "Yes\n");
  await machine.ok(["human", "notify", "-t", "Second", "--transport=local,ntfy"]);
  await until("the notice is there too", async () => (await received()).length === 2);
});

Deno.test("real ntfy's rate limit is waited out, and its refusal is reported", needs("ntfy"), async () => {
  await using machine = new Machine();
  const { received } = await startNtfy(machine, {
    NTFY_VISITOR_REQUEST_LIMIT_BURST: "2",
    NTFY_VISITOR_REQUEST_LIMIT_REPLENISH: "2s",
  });
  await machine.ok(["human", "notify", "-m", "word ".repeat(2000)]);
  const titles = await until("the limit lets the test look", async () => {
    const messages = await received();
    return messages[0].title && messages.map(({ title }) => title);
  });
  assert.deepEqual(titles, ["hail (1/3)", "hail (2/3)", "hail (3/3)"]);

  await using guarded = new Machine();
  await startNtfy(guarded, {
    NTFY_AUTH_FILE: guarded.path("users.db"),
    NTFY_AUTH_DEFAULT_ACCESS: "deny-all",
  });
  await guarded.fails(1, ["human", "notify", "-t", "x"], /ntfy answers 403/);
});

const NOTIFY = ["human", "notify", "-t", "Done"];
Deno.test(
  "real ntfy's daily quota fails a notice at once, and the doctor shows it",
  needs("ntfy"),
  async () => {
    await using machine = new Machine();
    await startNtfy(machine, { NTFY_VISITOR_MESSAGE_DAILY_LIMIT: "1" });
    assert.match((await machine.hail(["human", "doctor"])).stdout, /^OK +ntfy /m);
    await machine.ok(NOTIFY);
    await machine.fails(1, NOTIFY, /daily message quota.*midnight UTC/);
    assert.match((await machine.hail(["human", "doctor"])).stdout, /^FAIL ntfy .*no more messages today/m);
  },
);
