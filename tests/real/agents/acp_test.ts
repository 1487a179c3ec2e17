// Long: scripts/check starts this file early.

import assert from "node:assert/strict";
import { loseConversations, untilPartialReplySaved } from "../../support/journal_rows.ts";
import { gate, jsonLines, Machine } from "../../support/machine.ts";
import { withPhone } from "../../support/permission_prompts.ts";
import { needs } from "../../support/programs.ts";
import { inTurn, REAL_AGENTS, setUpRealAgent } from "../../support/real_agents.ts";
import { openScreen } from "../../support/screen.ts";
import { startSshd } from "../../support/sshd.ts";
import { until, untilGone } from "../../support/waiting.ts";

const COMMANDS = { gemini: "gemini --acp --skip-trust", opencode: "opencode acp" };

/** Configures the agent `peer`, on the machine itself or behind a real sshd. Returns where it runs. */
async function place(machine: Machine, where: string, command: string, settings = {}) {
  const host = where === "over SSH" ? (await startSshd(machine)).far : machine;
  machine.configure({
    agents: { peer: { preset: "acp", command, ...(host !== machine && { host: "box" }), ...settings } },
  });
  return host;
}

/** An agent in sh that answers `initialize` and `session/new`, and then runs `turn` for the prompt. */
function scriptedAgent(host: Machine, turn: string) {
  host.script(
    "peer",
    `echo $$ >"$HOME/peer.pid"
take() { IFS= read -r line && printf '%s\\n' "$line" >>"$HOME/received"; }
say() { printf '{"jsonrpc":"2.0",%s}\\n' "$1"; }
chunk() { say '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}}'; }
echo "Starting up"
take && say '"id":0,"result":{"protocolVersion":1}'
take && say '"id":1,"result":{"sessionId":"s"}'
take
${turn}`,
  );
  return () => jsonLines(host.lines("received").join("\n"));
}

const END_TURN = `chunk Done; say '"id":2,"result":{"stopReason":"end_turn"}'`;
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"];

/** A step of `scriptedAgent` that asks for permission, with an option of each of `kinds`. */
function request(id: string, toolCall: object, kinds = OPTIONS) {
  const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
  const params = { sessionId: "s", toolCall: { toolCallId: id, ...toolCall }, options };
  return `say '"id":"${id}","method":"session/request_permission","params":${JSON.stringify(params)}'`;
}

function choicesIn(received) {
  return Object.fromEntries(
    received.slice(3).map(({ id, result: { outcome } }) => [id, outcome.optionId ?? outcome.outcome]),
  );
}

for (const [name, where] of [["gemini", "locally"], ["opencode", "over SSH"]] as const) {
  Deno.test(
    `real ${name} answers over ACP ${where}, in one session until that is lost`,
    needs(name, "sshd"),
    async () => {
      await using machine = new Machine();
      const host = await place(machine, where, COMMANDS[name]);
      const { requests } = setUpRealAgent(
        name,
        host,
        () => ({ text: `Answer ${requests.length}.`, reasoning: "Hm." }),
      );
      const ask = async (message: string) => (await machine.json(["peer", message, "--thread=t1"]))[0];
      const message = `it's "6 × 7" \\n $HOME\n.\n\nend`;
      const { reply, input_tokens, cost_usd } = await ask(message);
      assert.deepEqual([reply, input_tokens], ["Answer 1.", 10]);
      assert.ok(cost_usd === undefined || cost_usd > 0);
      assert.ok(requests[0].userText.includes(`\n---\n${message}`));

      assert.equal((await ask("Why?")).reply, "Answer 2.");
      assert.match(requests[1].assistantText, /Answer 1/);
      assert.doesNotMatch(requests[1].userText, /Earlier in this thread/);

      loseConversations(machine, "ses_gone");
      assert.equal((await ask("Sure?")).reply, "Answer 3.");
      assert.match(requests[2].userText, /\[peer\] Answer 2/);
    },
  );
}

Deno.test(
  "an ACP agent's request for permission is refused, and the caller is told",
  needs("gemini"),
  async () => {
    await using machine = new Machine();
    await place(machine, "locally", COMMANDS.gemini);
    setUpRealAgent("gemini", machine, inTurn(REAL_AGENTS.gemini.shell("touch written")));
    for (const mode of ["advice", "action"]) {
      const { code, stderr } = await machine.hail(["peer", "x", "--mode", mode]);
      assert.equal(code, mode === "advice" ? 0 : 4);
      assert.match(stderr, /was denied: touch written/);
    }
    assert.ok(!machine.has("written"));
  },
);

Deno.test(
  "an ACP agent that never asks can write in advice mode, unless it is in the sandbox",
  needs("opencode", "bwrap"),
  async () => {
    await using machine = new Machine();
    setUpRealAgent("opencode", machine, inTurn(REAL_AGENTS.opencode.shell("touch written")));
    const sandbox_writable = [".local/share", ".local/state", ".cache", ".config"].map((at) =>
      `~/${at}/opencode/`
    );
    for (
      const [advice, settings] of Object.entries({
        enforced: { sandbox: true, sandbox_writable },
        instruction: {},
      })
    ) {
      await place(machine, "locally", COMMANDS.opencode, settings);
      assert.equal((await machine.json(["list"]))[0].advice, advice);
      assert.equal(await machine.ok(["peer", "x", "--mode=advice"]), "Done.");
      assert.equal(machine.has("written"), advice === "instruction");
    }
  },
);

for (const where of ["locally", "over SSH"]) {
  Deno.test(
    `an ACP agent ${where} is asked to cancel, and ended even if it does not`,
    needs("sshd"),
    async () => {
      await using machine = new Machine();
      const host = await place(machine, where, "peer");
      const received = scriptedAgent(host, "chunk 'So far'; take; sleep 300");
      const hail = machine.start(["peer", "x"]);
      await until("the prompt has come", () => received().length === 3);
      await untilPartialReplySaved(machine);
      hail.kill("SIGINT");
      assert.equal((await hail.done).code, 130);
      assert.deepEqual(received().at(-1), {
        jsonrpc: "2.0",
        method: "session/cancel",
        params: { sessionId: "s" },
      });
      assert.match(machine.lastText(), /So far$/);
      await untilGone(await host.pid("peer"));
    },
  );

  Deno.test(
    `an ACP agent ${where} gets a long prompt and its folder, and does not outlive its answer`,
    needs("sshd"),
    async () => {
      await using machine = new Machine();
      const host = await place(machine, where, "peer", { cwd: "~/a folder", max_chars: 500_000 });
      host.write("a folder/file", "");
      const received = scriptedAgent(
        host,
        `chunk Yes; say '"id":2,"result":{"stopReason":"end_turn"}'; sleep 300`,
      );
      const message = "é\\n ".repeat(50_000).trim();
      assert.equal(await machine.ok(["peer"], { stdin: message }), "Yes");
      assert.equal(received()[1].params.cwd, host.path("a folder"));
      assert.ok(received()[2].params.prompt[0].text.endsWith(`\n---\n${message}`));
      await untilGone(await host.pid("peer"));
    },
  );
}

Deno.test("an ACP agent's text shows as it comes", needs("tmux"), async () => {
  await using machine = new Machine();
  await place(machine, "locally", "peer");
  scriptedAgent(
    machine,
    `chunk First; ${gate()}; chunk ' and last'; say '"id":2,"result":{"stopReason":"end_turn"}'`,
  );
  const screen = await openScreen(machine, ["peer", "x"]);
  await screen.shows(/^First/);
  machine.write("go", "");
  assert.match(await screen.shows(/exit=0/), /^First and last *\nhail: thread/);
});

Deno.test("an ACP turn that does not end well is a failure", async () => {
  await using machine = new Machine();
  await place(machine, "locally", "peer");
  const cases: [string, number, RegExp][] = [
    [`chunk Half; say '"id":2,"result":{"stopReason":"max_tokens"}'`, 4, /^Half\n.*cut off/],
    [`chunk Half; exit 0`, 4, /^Half\n.*ended before its final result/],
    [`say '"id":2,"error":{"code":-32000,"message":"Who?"}'`, 4, /sign in/],
    [`say '"id":2,"error":{"code":429,"message":"Back at 5pm"}'`, 75, /usage limit: Back at 5pm/],
    [`say '"id":9,"result":{}'; say '"method":"x"'; say '"id":2,"result":null'`, 6, /stopped early/],
  ];
  for (const [turn, code, words] of cases) {
    scriptedAgent(machine, turn);
    const result = await machine.hail(["peer", "x"]);
    assert.equal(result.code, code, turn);
    assert.match(result.stdout + result.stderr, words);
    assert.match(result.stderr, /^hail: /);
  }
  machine.script("peer", "echo Usage: peer FILE");
  await machine.fails(6, ["peer", "x"], /does not speak its protocol, and printed: Usage: peer FILE/);
});

for (const where of ["locally", "over SSH"]) {
  Deno.test(`with edit, an ACP agent ${where} may edit only inside its folder`, needs("sshd"), async () => {
    await using machine = new Machine();
    const host = await place(machine, where, "peer", { cwd: "~/work", permissions: "edit" });
    host.write("work/file", "");
    Deno.symlinkSync(host.home, host.path("work/link"));
    Deno.symlinkSync(host.path("missing"), host.path("work/dangling"));
    const edit = (...paths: string[]) => ({
      kind: "edit",
      locations: paths.map((path) => ({ path: `${host.home}/${path}` })),
    });
    const allowed = { inside: edit("work/file", "work/new/..file"), announced: {} };
    const refused = {
      partly: edit("work/file", "other"),
      sibling: edit("work2/file"),
      climbing: edit("work/link/../file"),
      nowhere: edit(),
      relative: { kind: "edit", locations: [{ path: "file" }] },
      command: { ...edit("work/file"), kind: "execute" },
      diff: { ...edit("work/file"), content: [{ type: "diff", path: host.path("other"), newText: "" }] },
      ...(host === machine && { linked: edit("work/link/other"), dangling: edit("work/dangling") }),
    };
    const update = {
      sessionUpdate: "tool_call",
      toolCallId: "announced",
      title: "Edit",
      ...edit("work/file"),
    };
    const received = scriptedAgent(
      host,
      [
        `say '"method":"session/update","params":${JSON.stringify({ sessionId: "s", update })}'`,
        ...Object.entries({ ...allowed, ...refused }).map(([id, call]) => `${request(id, call)}; take`),
        `${request("forever", edit("work/file"), ["allow_always", "reject_always"])}; take`,
        END_TURN,
      ].join("\n"),
    );
    const all = (calls: object, choice: string) =>
      Object.fromEntries(Object.keys(calls).map((id) => [id, choice]));
    assert.match((await machine.hail(["peer", "x"])).stderr, /peer was blocked/);
    assert.deepEqual(choicesIn(received()), {
      ...all(allowed, "allow_once"),
      ...all(refused, "reject_once"),
      forever: "cancelled",
    });

    host.write("received", "");
    await machine.ok(["peer", "x", "--mode=advice"]);
    assert.ok(!Object.values(choicesIn(received())).includes("allow_once"));
  });
}

Deno.test("with ask, an ACP agent's requests go to the person until it takes them back or ends", async () => {
  await using machine = new Machine();
  const { answer, question, telegram } = await withPhone(machine, {
    preset: "acp",
    command: "peer",
    permissions: "ask",
  });
  const received = scriptedAgent(
    machine,
    [
      `${request("yes", { title: "Run make", kind: "execute", rawInput: { command: "make all" } })}; take`,
      `${
        request("no", { title: "Edit file", kind: "edit", locations: [{ path: machine.path("file") }] })
      }; take`,
      `${request("back", {})}; ${
        gate("back")
      }; say '"method":"$/cancel_request","params":{"requestId":"back"}'; take`,
      `${request("late", {})}; ${gate("late")}; ${END_TURN}; sleep 300`,
    ].join("\n"),
  );
  const hail = machine.start(["peer", "x"]);
  assert.match(await answer(/Allow/), /Run make[^]*make all/);
  assert.match(await answer(/Decline/), /Edit file[^]*home\/file/);
  for (const step of ["back", "late"]) {
    const message = await question();
    machine.write(step, "");
    await until("its buttons are gone", () => telegram.buttons(message).length === 0);
  }
  const { code, stderr } = await hail.done;
  assert.equal(code, 0);
  assert.match(stderr, /peer was denied: Edit file\./);
  assert.deepEqual(choicesIn(received()), { yes: "allow_once", no: "reject_once", back: "cancelled" });
});

Deno.test("real gemini's broken stream is not doubled over ACP", needs("gemini"), async () => {
  await using machine = new Machine();
  await place(machine, "locally", COMMANDS.gemini);
  const { requests } = setUpRealAgent(
    "gemini",
    machine,
    () => requests.length === 1 ? { text: "THE ANS", endsBy: "break" } : { text: "THE ANSWER." },
  );
  const settings = ".gemini/settings.json";
  machine.write(settings, machine.read(settings).replace(/("maxAttempts": *)1/, "$12"));
  assert.equal(await machine.ok(["peer", "x"]), "THE ANSWER.");
});

Deno.test(
  "real opencode is blocked over ACP by a rule for which it never asks",
  needs("opencode"),
  async () => {
    await using machine = new Machine();
    await place(machine, "locally", COMMANDS.opencode);
    setUpRealAgent("opencode", machine, inTurn(REAL_AGENTS.opencode.shell("touch written")));
    machine.write("opencode.json", JSON.stringify({ permission: { bash: { "touch *": "deny" } } }));
    const [{ outcome, error, thread }] = jsonLines((await machine.hail(["peer", "x", "--json"])).stdout);
    assert.equal(outcome, "blocked");
    assert.match(error, /denied: touch written/);
    assert.match(await machine.ok(["thread", thread, "--steps"]), /touch written/);
  },
);

Deno.test("an ACP agent's reply has its own messages alone, and its tokens include the cached", async () => {
  await using machine = new Machine();
  await place(machine, "locally", "peer");
  const chunk = (sessionId: string, messageId: string, text: string) => {
    const update = { sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text } };
    return `say '"method":"session/update","params":${JSON.stringify({ sessionId, update })}'`;
  };
  const usage = { inputTokens: 1, cachedReadTokens: 20, outputTokens: 3, thoughtTokens: 40, totalTokens: 64 };
  scriptedAgent(
    machine,
    [
      chunk("s", "a", "[MODE_UPDATE] plan"),
      chunk("s", "a", "The re"),
      chunk("subagent", "z", "An aside."),
      chunk("s", "a", "view."),
      chunk("s", "b", "That is all."),
      `say '"id":2,"result":${JSON.stringify({ stopReason: "end_turn", usage })}'`,
    ].join("\n"),
  );
  const [{ reply, input_tokens, output_tokens }] = await machine.json(["peer", "x"]);
  assert.deepEqual([reply, input_tokens, output_tokens], ["The review.\n\nThat is all.", 21, 43]);
});
