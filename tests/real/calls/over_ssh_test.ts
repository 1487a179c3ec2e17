import assert from "node:assert/strict";
import { meeting } from "../../support/council.ts";
import { RECORDER, startPhone } from "../../support/delegating.ts";
import { HAIL, Machine } from "../../support/machine.ts";
import { assertApplies, makePatch } from "../../support/patches.ts";
import { pin, setUpSage } from "../../support/pinning.ts";
import { needs } from "../../support/programs.ts";
import { endsWith } from "../../support/questions.ts";
import { hops, RING_OF_TWO } from "../../support/rings.ts";
import { startSshd } from "../../support/sshd.ts";
import { STRANGER } from "../../support/telegram/fake.ts";

const EXECUTE = ["fake", "--mode=execute", "Delete the cache"];
Deno.test(
  "an approval reaches the phone through another machine's bot, under its approvers",
  needs("sshd"),
  async () => {
    await using machine = new Machine();
    const { far } = await startSshd(machine);
    far.script("hail", `exec ${HAIL} "$@"`);
    const { telegram, tables } = await startPhone(far);
    far.configure({ telegram: { ...tables.telegram, answerers: [STRANGER] } });
    machine.fake(RECORDER, {}, { human: { host: "box" } });
    const asker = machine.start(EXECUTE);
    const message = await telegram.post(/Let fake execute/);
    assert.match(await telegram.tap(message, "Approve", STRANGER)(), /only the approvers/);
    telegram.tap(message, "Approve");
    await endsWith(asker, 0, "done\n");
  },
);

Deno.test("a council of six all answer through an sshd that allows two", needs("sshd"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine, { server: "MaxStartups 2\nMaxSessions 2" });
  const member = { host: "box", command: far.script("member", meeting(6)) };
  machine.configure({ agents: Object.fromEntries([..."abcdef"].map((name) => [name, member])) });
  const [{ answers }] = await machine.json(["council", "--agents", "a,b,c,d,e,f", "q"]);
  assert.deepEqual([answers.map(({ ok }) => ok), far.lines("runs").length], [Array(6).fill(true), 6]);
});

/** Two machines that can each reach the other, and so two journals. */
async function twoHomes(near: Machine) {
  const { far } = await startSshd(near);
  await startSshd(far, { into: near });
  return far;
}
const passOn = (peer: string) => ({ command: `${HAIL} ${peer} x; echo "$HAIL_SELF"` });

Deno.test("a ring of two agents across two homes ends in a journalled refusal", needs("sshd"), async () => {
  await using near = new Machine();
  const far = await twoHomes(near);
  near.configure({ agents: { a: passOn("b"), b: { ...passOn("a"), host: "box" } } });
  far.configure({ agents: { a: { ...passOn("b"), host: "box" } } });
  assert.equal(await near.ok(["a", "x", "--thread", "ring"]), "a\nb\na");
  assert.deepEqual([await hops(near), await hops(far)], [RING_OF_TWO.toSpliced(2, 1), [RING_OF_TWO[2]]]);
  assert.match(await near.ok(["thread", "ring", "--tree"]), /a → b · refused: this would be hop 4/);
});

Deno.test("a ring of three agents across two homes ends in a journalled refusal", needs("sshd"), async () => {
  await using near = new Machine();
  const far = await twoHomes(near);
  const policy = { max_hops: 5 };
  near.configure({ policy, agents: { a: passOn("b"), b: { ...passOn("c"), host: "box" } } });
  far.configure({ policy, agents: { c: passOn("a"), a: { ...passOn("b"), host: "box" } } });
  assert.equal(await near.ok(["a", "x"]), "b\na\nc\nb\na");
  assert.deepEqual(await hops(far), ["h3 ask b>c advice", "h4 ask c>a advice", "h6 refused b>c advice"]);
  const threads = [...await near.json(["threads"]), ...await far.json(["threads"])];
  assert.equal(new Set(threads.map(({ thread }) => thread)).size, 1);
});

Deno.test("a time limit with a fraction of a second holds over SSH", needs("sshd"), async () => {
  await using machine = new Machine();
  await startSshd(machine);
  // The far side first compares its silence with the limit after one second.
  machine.configure({ agents: { far: { host: "box", command: "sleep 1.5; echo OK", timeout: "30.5s" } } });
  assert.equal(await machine.ok(["far", "x"]), "OK");
});

Deno.test("git applies a patch that came over SSH, or through a pinned key", needs("sshd"), async () => {
  await using machine = new Machine();
  const { far } = await setUpSage(machine);
  const patch = await makePatch(machine);
  far.write("patch", patch);
  far.script("act", "cat ~/patch");
  // Long enough for the far hail to check that its caller is still there.
  far.script("advise", "sleep 1.2; cat ~/patch");
  await assertApplies(machine, "sage x");
  await pin(machine);
  assert.equal((await machine.hail(["sage-pinned", "x"])).stdout, patch);
});
