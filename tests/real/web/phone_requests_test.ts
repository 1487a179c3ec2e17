import assert from "node:assert/strict";
import { auditTrail, RECORDER } from "../../support/delegating.ts";
import { storedTranscript } from "../../support/journal_rows.ts";
import { said, startSession } from "../../support/live_session.ts";
import { Machine } from "../../support/machine.ts";
import { pairClient } from "../../support/pairing.ts";
import { needs } from "../../support/programs.ts";
import { endsWith, idOf } from "../../support/questions.ts";
import { until, untilGone } from "../../support/waiting.ts";

const EXECUTE = ["fake", "--mode", "execute", "Wipe it"];
const framesOf = (stream, wanted: string) => stream.frames.filter(({ kind }) => kind === wanted);
const linesIn = (stream) => framesOf(stream, "lines").flatMap(({ lines }) => lines);

Deno.test("a request that is sent again runs once, even across a restart", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  const phone = await pairClient(machine);
  const session = await startSession(machine);
  const prompt = () => phone.post("prompt", { session: "shop/fix", text: "Go", ref: "p" });
  const [first] = await Promise.all([prompt(), session.takePrompt()]);
  assert.deepEqual([first.status, (await prompt()).status], [200, 200]);

  const ask = async (mode: string) =>
    (await phone.post("ask", { agent: "fake", message: "Hi", mode, ref: mode })).text;
  const [action, again, execute] = await Promise.all(["action", "action", "execute"].map(ask));
  await machine.ok(["daemon", "restart"]);
  await until("it listens", () => phone.call("/").catch(() => {}));
  assert.match(action, /"thread"/);
  assert.deepEqual([again, await ask("action"), await ask("execute")], [action, action, execute]);
  await until("the reply has come", () => machine.kinds().includes("reply"));
  assert.deepEqual([machine.lines("runs").length, (await machine.json(["approvals"])).length], [1, 1]);
});

Deno.test(
  "where approve_via leaves out the phone, the page can deny but not approve",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    machine.fake(RECORDER, {}, { human: { approve_via: ["terminal"], transports: ["local"] } });
    const phone = await pairClient(machine);
    const waiting = machine.start(EXECUTE);
    const question = await idOf(machine, "Let fake execute this?");
    const prepared = await machine.ok(["fake", "--mode", "request-approval", "Later"]);
    const stream = await phone.listen();
    await until("both are listed", () => framesOf(stream, "waiting").length);
    assert.deepEqual(framesOf(stream, "card").map(({ card }) => [card.id, card.choices]), [[question, []], [
      prepared,
      [],
    ]]);
    assert.equal((await phone.post("answer", { id: question, choice: 0 })).status, 403);
    assert.equal((await phone.post("approve", { id: prepared })).status, 403);
    await phone.post("answer", { id: question, declines: true });
    await endsWith(waiting, 7);
    await phone.post("deny", { id: prepared });
    assert.deepEqual((await auditTrail(machine)).slice(2), Array(2).fill(`rejected user page:${phone.id}`));
    const unasked = { agent: "fake", message: "Hi", ref: "r", mode: "action", permissions: "full" };
    assert.equal((await phone.post("ask", unasked)).status, 403);
    assert.ok(!machine.has("runs"));
  },
);

Deno.test("a session that is not shared cannot be seen, prompted or stopped", needs("tmux"), async () => {
  await using machine = new Machine();
  const phone = await pairClient(machine);
  const session = await startSession(machine);
  session.finish("Private");
  session.send({ connection: "disconnect" });
  await session.next("connection");
  const stream = await phone.listen("session=shop/fix");
  await until("the page is told", () => framesOf(stream, "waiting").length);
  assert.deepEqual(stream.frames, [
    { kind: "waiting", cards: [] },
    { kind: "session" },
  ]);
  for (const read of ["earlier?before=99", "step?seq=1"]) {
    assert.equal((await phone.call(`/api/${read}&session=shop/fix`)).status, 404);
  }
  for (const action of ["prompt", "stop"]) {
    assert.equal((await phone.post(action, { session: "shop/fix", text: "Go", ref: "r" })).status, 404);
  }
});

Deno.test(
  "a phone that does not read holds up nobody, and later gets every line but no stale draft",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const phone = await pairClient(machine);
    const session = await startSession(machine);
    const listen = (reads: boolean) => phone.listen("session=shop/fix", reads);
    const [slow, _never, quick] = [await listen(false), await listen(false), await listen(true)];
    session.begin("Go");
    // More than the sockets between the two can hold.
    for (let i = 0; i < 200; i++) session.add(said("assistant", `${i} ${"word ".repeat(18_000)}`));
    await until("the quick one has all", () => linesIn(quick).length === 201);
    session.stream("Passing");
    await until(
      "the quick one has the draft",
      () => framesOf(quick, "draft").at(-1)?.text.includes("Passing"),
    );
    session.finish("Done");
    await until("the quick one has the end", () => linesIn(quick).length === 202);
    slow.read();
    await until("the slow one has caught up", () => linesIn(slow).length >= 202);
    assert.deepEqual(linesIn(slow).map(({ seq }) => seq), linesIn(quick).map(({ seq }) => seq));
    assert.ok(framesOf(slow, "draft").every(({ text }) => text === ""));
    await machine.ok(["daemon", "stop"]);
    await untilGone(...machine.daemons());
  },
);

Deno.test(
  "a long session opens at its end, and a device's oldest stream gives way to its ninth",
  needs("tmux"),
  async () => {
    await using machine = new Machine();
    const phone = await pairClient(machine);
    const session = await startSession(machine);
    for (let i = 1; i <= 320; i++) session.add(said("user", String(i)));
    await until("all are stored", () => storedTranscript(machine).length === 320);
    const streams = [await phone.listen("session=shop/fix")];
    await until("it has the end", () => linesIn(streams[0]).at(-1)?.text === "320");
    assert.deepEqual([linesIn(streams[0])[0].text, framesOf(streams[0], "lines")[0].earlier > 0], [
      "221",
      true,
    ]);
    while (streams.length < 9) streams.push(await phone.listen());
    await until("the oldest closes", () => streams[0].isClosed);
    assert.equal(streams.filter(({ isClosed }) => isClosed).length, 1);
  },
);

Deno.test("a reply from the phone runs in the thread's folder and mode", needs("tmux"), async () => {
  await using machine = new Machine();
  machine.fake(RECORDER);
  await machine.ok(["fake", "Review", "--thread=t1", "--mode=advice"], { cwd: machine.path("tools") });
  const phone = await pairClient(machine);
  await phone.post("follow-up", { message: "More", thread: "t1", ref: "r" });
  await until("it has run", () => machine.lines("runs").length === 2);
  assert.equal(machine.lines("runs")[1], machine.path("tools"));
  assert.match(machine.read("prompt"), /mode: advice/);
});
