import assert from "node:assert/strict";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { RECORDER, YES } from "../../support/delegating.ts";
import { FakeDiscord } from "../../support/discord/fake_discord.ts";
import * as discordWorld from "../../support/discord/world.ts";
import { ERAS, startServe } from "../../support/http_server.ts";
import { Machine } from "../../support/machine.ts";
import { endsWith } from "../../support/questions.ts";
import { GROUP, OWNER, startTelegram, STRANGER } from "../../support/telegram/fake.ts";
import { until } from "../../support/waiting.ts";

const EXECUTE = ["fake", "--mode=execute", "Delete the cache"];
const OVER_MCP = { agent: "fake", mode: "execute", message: "Delete the cache" };

for (const [place, chat] of [["private chat", OWNER], ["group", GROUP]]) {
  Deno.test(`in a ${place} with one answerer and no other list, that person approves and gives no commands`, async () => {
    await using machine = new Machine();
    const { telegram, table } = await startTelegram(machine);
    machine.fake(RECORDER, {}, { telegram: { ...table, chat_id: chat, answerers: [OWNER] } });
    const asker = machine.start(EXECUTE);
    const message = await telegram.post(/Let fake execute/);
    telegram.type("/ask fake Run this too", { chat });
    assert.match(await telegram.tap(message, "Approve", STRANGER)(), /not among those/);
    telegram.tap(message, "Approve");
    await endsWith(asker, 0, "done\n");
    assert.deepEqual([machine.lines("runs").length, await machine.json(["tasks"])], [1, []]);
    assert.match(await machine.ok(["human", "doctor"]), /^OK +approvals +telegram, client, terminal$/m);
  });
}

Deno.test("the person whom setup found on Discord approves there", async () => {
  await using discord = new FakeDiscord();
  await using machine = new Machine();
  const { TOKEN, OWNER: { id } } = discordWorld;
  const token_file = machine.write("token", TOKEN, 0o600);
  machine.fake(RECORDER, {}, {
    discord: { token_file, api_base: discord.apiBase, user_id: id, answerers: [id] },
  });
  const asker = machine.start(EXECUTE);
  const message = await discord.post("Let fake execute");
  await discord.untilHeard();
  await discord.tap(message, "Approve");
  await endsWith(asker, 0, "done\n");
});

Deno.test("both doctors say when an approval would reach nobody", async () => {
  await using machine = new Machine();
  const { table } = await startTelegram(machine);
  const doctors = (tables: object) => {
    machine.fake(RECORDER, {}, tables);
    return Promise.all([machine.hail(["doctor"]), machine.hail(["human", "doctor"])]);
  };
  const crowd = { telegram: { ...table, chat_id: GROUP, answerers: [OWNER, STRANGER] } };
  for (
    const [tables, why] of [[crowd, "add approvers"], [{ human: { approve_via: ["phone"] } }, "no phone"]]
  ) {
    for (const { code, stdout } of await doctors(tables)) {
      assert.match(stdout, new RegExp(`^FAIL +\\S*approvals .*would reach nobody: .*${why}`, "mi"));
      assert.equal(code, 1);
    }
  }
  const [general, human] = await doctors({});
  assert.deepEqual([general.code, general.stderr], [0, ""], "having no phone is no fault");
  assert.match(human.stdout, /while you are away, an approval would reach nobody: .*hail human setup/);
  for (const { stdout, stderr } of await doctors({ telegram: table, human: { channel: "terminal" } })) {
    assert.match(stdout + stderr, /would reach nobody: the channel is the terminal/);
  }
  for (const { code, stdout, stderr } of await doctors({ telegram: table })) {
    assert.deepEqual([code, /nobody/.test(stdout + stderr)], [0, false]);
  }
});

for (const era of ERAS) {
  const connect = async (machine: Machine, person: () => unknown) => {
    const { client, call } = await (await startServe(machine, ["--tools=default,actions"])).connect(era, {
      elicitation: { form: {} },
    });
    client.setRequestHandler(era === ERAS[0] ? ElicitRequestSchema : "elicitation/create", person);
    return call;
  };

  Deno.test(`with a ${era} client's form open, the phone is asked as soon as the person is away`, async () => {
    await using machine = new Machine();
    const { telegram, table } = await startTelegram(machine);
    machine.fake(RECORDER, {}, { telegram: table, human: { channel: "auto" } });
    const closed = Promise.withResolvers();
    let forms = 0;
    const call = await connect(machine, () => (forms++, closed.promise));
    const results = [];
    // The person leaves with the first form open, and is shown no second, which might hold the agent.
    for (const count of [1, 2]) {
      results.push(call("hail_ask", { ...OVER_MCP, message: `Case ${count}` }));
      await until("the form is open", () => forms === 1);
      if (count === 1) {
        assert.deepEqual(telegram.posts, []);
        await machine.ok(["human", "away"]);
      }
      telegram.tap(await telegram.post(new RegExp(`> Case ${count}`)), "Approve");
      await until("it runs", () => machine.has("runs") && machine.lines("runs").length === count);
    }
    assert.deepEqual([(await results[1]).result, forms], ["done", 1]);
    closed.resolve(YES);
    assert.deepEqual((await Promise.all(results)).map(({ result }) => result), ["done", "done"]);
    assert.equal(machine.lines("runs").length, 2);
  });

  Deno.test(`a ${era} client's form that is accepted unticked runs nothing, and can still be approved`, async () => {
    await using machine = new Machine();
    machine.fake(RECORDER);
    const answers = [{ action: "accept", content: { confirm: false } }, YES];
    const call = await connect(machine, () => answers.shift());
    const { error } = await call("hail_ask", OVER_MCP);
    const [, approval] = /nothing ran: no answer came here[^]*hail approve (\S+)/.exec(error) ??
      assert.fail(error);
    assert.ok(!machine.has("runs"));
    assert.equal((await call("hail_approve", { approval })).result, "done");
  });
}
