import assert from "node:assert/strict";
import { expireRelayedQuestions } from "../../support/journal_rows.ts";
import { startLink } from "../../support/link.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, filesHolding, idOf, openTitles, startAsking } from "../../support/questions.ts";
import { startSshd } from "../../support/sshd.ts";
import { send } from "../../support/tasks.ts";
import { startTelegram } from "../../support/telegram/fake.ts";
import { signal, until, untilGone } from "../../support/waiting.ts";

/** `near` passes its questions to a machine that has the bot, by the given alias. */
async function startFleet(near: Machine, host = "pinned") {
  const sshd = await startSshd(near);
  const { far } = sshd;
  Deno.symlinkSync(HAIL, far.path("tools/hail"));
  far.script("pinned-command", "printf 'Welcome!'; exec hail human relay");
  near.configure({ human: { host } });
  return { ...sshd, ...await startTelegram(far) };
}

for (const host of ["box", "pinned"]) {
  Deno.test(
    `a question and a notice pass through the key "${host}", with attachments and an exact answer`,
    needs("sshd"),
    async () => {
      await using near = new Machine();
      const { far, telegram } = await startFleet(near, host);
      assert.match(
        await near.ok(["human", "doctor"]),
        new RegExp(`the hail on ${host} takes this machine's questions`),
      );
      const bytes = crypto.getRandomValues(new Uint8Array(60_000));
      const asker = startAsking(near, "From afar", [
        "-a",
        near.write("dump.bin", bytes),
        "-o",
        "json",
        "--thread=t1",
      ]);
      const message = await telegram.post(/From afar/);
      assert.deepEqual(Uint8Array.from(telegram.posts[0].document.bytes), bytes);
      await near.fails(
        1,
        ["human", "answer", await idOf(near, "From afar"), "--choice=yes"],
        new RegExp(`passed on to ${host}`),
      );
      telegram.type("token=swordfish99", { replyTo: message });
      const { text, responder, request_id } = JSON.parse((await asker.done).stdout);
      assert.deepEqual([text, responder.user_id, message.text.includes(request_id)], [
        "token=swordfish99",
        "42",
        true,
      ]);
      assert.deepEqual([near.kinds(), far.kinds()], [["question", "answer"], ["question", "answer"]]);
      assert.deepEqual([near, far].flatMap((machine) => filesHolding(machine, "swordfish99")), []);

      await near.ok(["human", "notify", "-t", "Finished"]);
      assert.match(telegram.posts.at(-1).text, /Finished/);
      await near.fails(3, ["human", "ask", "-t", "Brief", "--timeout=100ms"], /Expired/);
      assert.deepEqual(near.daemons(), []);
    },
  );
}

Deno.test(
  "after a dropped connection the same question is resumed, with an answer that came meanwhile",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far, telegram, port, configure, logins } = await startFleet(near);
    await using link = await startLink(port);
    configure("", link.port);
    const asker = startAsking(near, "Resumed");
    const message = await telegram.post(/Resumed/);
    link.cut();
    await until("the asker connects again", () => logins() >= 2);
    asker.kill("SIGSTOP");
    link.cut();
    telegram.tap(message, "No");
    await until("the answer is in", async () => (await openTitles(far)).length === 0);
    asker.kill("SIGCONT");
    await endsWith(asker, 0, "No\n");
    assert.equal(telegram.posts.length, 1);
  },
);

Deno.test(
  "the question is withdrawn there when its asker is interrupted, cancelled or killed, or long silent",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far, telegram } = await startFleet(near);
    const endings = {
      Interrupted: (asker) => asker.kill("SIGINT"),
      Cancelled: async () => near.ok(["human", "cancel", await idOf(near, "Cancelled")]),
      Killed: (asker) => asker.kill(),
      // Again and again, since the asker may renew it once more.
      Silent: () =>
        until(
          "the lease is over",
          async () => {
            expireRelayedQuestions(far);
            return (await openTitles(far)).length === 0;
          },
        ),
    };
    for (const [title, end] of Object.entries(endings)) {
      const asker = startAsking(near, title);
      await telegram.post(new RegExp(title));
      await end(asker);
      await telegram.post(new RegExp(`${title}\n\nWithdrawn`));
      await endsWith(asker, title === "Killed" ? 137 : 4);
    }
  },
);

Deno.test(
  "the far side's faults and its afk reach the asker, and never become the default",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far } = await startFleet(near, "box");
    const ask = ["human", "ask", "-t", "x", "--default=Yes", "--timeout=1s"];
    await far.ok(["human", "afk"]);
    await near.fails(6, ask, /unavailable/);
    await far.ok(["human", "here"]);
    far.configure({});
    await near.fails(1, ask, /on box: no transport is set up/);
    Deno.removeSync(far.path("tools/hail"));
    await near.fails(1, ask, /box did not run "hail human relay"/);
    assert.deepEqual(await openTitles(near), []);
  },
);

Deno.test("the relay cannot answer, or touch a question without its ticket", async () => {
  await using machine = new Machine();
  machine.configure({ human: { transports: ["local"] } });
  startAsking(machine, "Not yours");
  const id = await idOf(machine, "Not yours");
  const ticket = id.padEnd(32, "0");
  const requests = [{ op: "answer", ticket, id, choice: 0 }, { op: "wait", id }, { op: "wait", ticket }, {
    op: "withdraw",
    ticket,
    id,
  }, "nonsense"];
  const errors = [];
  for (const request of requests) {
    const output = await machine.ok(["human", "relay"], {
      stdin: JSON.stringify(request),
      env: { SSH_ORIGINAL_COMMAND: `hail human answer ${id} --choice yes` },
    });
    errors.push(JSON.parse(output.slice(output.indexOf("{"))).error?.slice(0, 18));
  }
  assert.deepEqual(errors, [
    "the relay cannot r",
    "the relay cannot r",
    "it has no question",
    undefined,
    "the relay cannot r",
  ]);
  assert.deepEqual(await openTitles(machine), ["Not yours"]);
});

Deno.test(
  "a failure on the machine with the bot names that machine, and uses no default",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far, telegram, table } = await startFleet(near);
    const ask = ["human", "ask", "-t", "x", "--default", "Yes", "--timeout", "2s"];
    telegram.webhook = "https://example.com/hook";
    await near.fails(1, ask, /on pinned: .*gone unheard.*webhook.*\n.*names is on pinned, not here/);
    for (const config of [{ telegram: { ...table, token_file: far.write("wrong.token", "1:wrong") } }, {}]) {
      far.configure(config);
      await near.fails(1, ask, /hail human setup[^]*names is on pinned, not here/);
    }
  },
);

Deno.test(
  "the notice of an ended task is passed on once, though the daemon here is killed in mid-send",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far, telegram } = await startFleet(near);
    near.agents({ quick: "echo Done" }, { human: { host: "pinned" } });
    let isDown = true;
    telegram.mishap = (method) => isDown && method === "sendMessage" && "502";
    await send(near, "quick", "Told from afar");
    await until("the send is under way", () => telegram.count("sendMessage") > 0);
    const daemons = near.daemons();
    daemons.forEach((pid) => signal(pid, "SIGKILL"));
    await untilGone(...daemons);
    isDown = false;
    await near.ok(["daemon", "start"]);
    await until("no notice is owed", () => near.query("SELECT 1 FROM tasks WHERE owes_notice").length === 0);
    assert.deepEqual([telegram.posts.length, far.kinds()], [1, ["notice"]]);
  },
);
