import assert from "node:assert/strict";
import { startPhone } from "../../support/delegating.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { startMissions } from "../../support/missions.ts";
import { startNtfy } from "../../support/ntfy.ts";
import { codeIn, refused, stepOf } from "../../support/owner.ts";
import { byNtfy, startAccepting } from "../../support/owner_channels.ts";
import { needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

const UNAVAILABLE = "owner_channel_unavailable";
Deno.test(
  "ntfy gets the whole change, in parts if it is long, with the code last",
  needs("ntfy"),
  async () => {
    await using machine = new Machine();
    const { url, received } = await startNtfy(machine);
    const hai = startMissions(machine, byNtfy(`${url}/`));
    await hai("accept_next_step", stepOf(machine));
    const [{ title, priority, tags, message }] = await received();
    assert.deepEqual([title, priority, tags], ["HAI owner gate: accept_next_step", 4, ["lock"]]);
    assert.match(message, /^HAI owner code: .*> Ship it\n/s);

    const step = stepOf(machine, `${"ü😀".repeat(2000)}END`);
    await hai("accept_next_step", step);
    const parts = (await received()).slice(1).map(({ message }) => message);
    assert.ok(parts.slice(0, -1).join("").includes(step.content));
    assert.equal((await hai("accept_next_step", { ...step, owner_code: codeIn(parts.at(-1)) })).ok, true);

    const tooLong = await hai("accept_next_step", stepOf(machine, "x".repeat(60_000)));
    assert.match(refused(tooLong, {}, UNAVAILABLE).message, /Make it shorter/);
    assert.equal((await received()).length, 1 + parts.length);
  },
);

Deno.test(
  "an agent that hail starts gets neither ntfy's topic and token nor, in a sandbox, the codes",
  needs("bwrap"),
  async () => {
    await using machine = new Machine();
    machine.fake("env | grep NTFY; cd; cat .hai-owner/* codes/* 2>/dev/null; echo done", { sandbox: true });
    const ask = (env: Record<string, string>) => machine.ok(["fake", "--mode", "advice", "Look"], { env });
    machine.write(".hai-owner/C.txt", "usual\n");
    machine.write("codes/C.txt", "moved\n");
    assert.equal(await ask({ HAI_OWNER_NTFY_TOPIC: "topic", HAI_OWNER_NTFY_TOKEN: "token" }), "moved\ndone");
    assert.equal(await ask({ HAI_OWNER_HOME: "~/codes" }), "done");
  },
);

const BY_QUESTION = { missions: { gate: "question" } };
Deno.test(
  "the question goes through another machine's bot, or the retry says why it did not",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    Deno.symlinkSync(HAIL, far.path("tools/hail"));
    machine.configure({ ...BY_QUESTION, human: { host: "box" } });
    const first = startAccepting(machine);
    const once = (what: string, accept, isIt) =>
      until(what, async () => {
        const result = await accept();
        return isIt(result) && result;
      });
    const failure = await once("it fails", first.accept, ({ error }) => error === UNAVAILABLE);
    assert.match(failure.message, /on box: no phone is set up/);

    const { telegram, tables } = await startPhone(far);
    far.configure(tables);
    await first.accept();
    first.server.kill();
    const message = await telegram.post(/> Ship it/);
    assert.deepEqual(telegram.buttons(message).map(({ text }) => text), ["Approve", "Deny"]);
    await telegram.tap(message, "Approve")();
    const passed = await once("it passes", startAccepting(machine).accept, ({ ok }) => ok);
    assert.equal(passed.owner_gate.via, "telegram:42");
  },
);
