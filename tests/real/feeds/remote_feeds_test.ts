import assert from "node:assert/strict";
import { installFakeSsh } from "../../support/fake_ssh.ts";
import { feedAgent, HERMES, hermesReport, OUTPUT, previews, writeHermesJobs } from "../../support/feeds.ts";
import { freePort } from "../../support/free_port.ts";
import { jsonLines, Machine } from "../../support/machine.ts";
import { locate, needs } from "../../support/programs.ts";
import { startSshd } from "../../support/sshd.ts";

/** Each file's name, and its id where that differs. */
const NAMES = [
  ["two  words .md "],
  ["отчёт 報告 🎉.md"],
  ["-rf"],
  [`it's "$(touch pwned)" *\\n%s`],
  ["line\nbreak\n", "line\\u{a}break\\u{a}"],
  ["\x1b[2J\\u{41}", "\\u{1b}[2J\\u{5c}u{41}"],
];

/** Lists and reads, from `near`, a Hermes folder on `far` that is full of awkward names. */
async function checkFolder(near: Machine, far: Machine, settings = {}) {
  near.configure({ agents: { hermes: { ...HERMES, ...settings } } });
  writeHermesJobs(far, [{ id: "a job", name: "Été" }]);
  const expected: Record<string, string> = { "a job/long": "The end" };
  far.write(`${OUTPUT}/a job/long`, hermesReport("The end", "Lorem ipsum\n".repeat(2000)));
  far.write(`${OUTPUT}/a job/silent`, hermesReport("[SILENT]"));
  for (const [i, [name, id = name]] of NAMES.entries()) {
    const [folder, prefix] = i % 2 ? ["mail box", "mailbox"] : [`${OUTPUT}/a job`, "a job"];
    far.write(`${folder}/${name}`, `\ufeffNuméro ${i}\r\n`);
    expected[`${prefix}/${id}`] = `Numéro ${i}`;
  }
  Deno.symlinkSync(far.write("private", "PRIVATE"), far.path("mail box/link"));

  assert.deepEqual((await near.json(["jobs"])).map(({ name }) => name), ["Été"]);
  assert.deepEqual(await previews(near), expected);
  for (const [id, answer] of Object.entries(expected)) {
    assert.ok((await near.ok(["inbox", "read", "hermes", id])).endsWith(`\n${answer}`), id);
  }
  await near.fails(1, ["inbox", "read", "hermes", "mailbox/link"], /has no report/);
  assert.deepEqual(await previews(near), {});
  assert.deepEqual(await previews(near, "--all"), expected);
  assert.ok(!far.has("pwned"));
}

Deno.test("a report of any name is listed, read and marked", async () => {
  await using machine = new Machine();
  await checkFolder(machine, machine);
});

Deno.test("the same holds over SSH, with one command each and Hermes never run", needs("sshd"), async () => {
  await using near = new Machine();
  const { far, logins } = await startSshd(near);
  far.script("hermes", 'touch "$HOME/woken"');
  await checkFolder(near, far, { host: "box", ssh_reuse: false });
  assert.equal(logins(), NAMES.length + 6);
  assert.ok(!far.has("woken") && !far.has(".hail"));
  assert.deepEqual(near.kinds(), []);
});

Deno.test("the same holds with BusyBox alone, even without base64", needs("busybox"), async () => {
  for (const encoder of ["base64", "od"]) {
    await using machine = new Machine();
    Deno.mkdirSync(machine.path("far-bin"));
    for (const name of `sh cat sleep ps awk grep tr find stat sort head tail ${encoder}`.split(" ")) {
      Deno.symlinkSync(locate("busybox")!, machine.path(`far-bin/${name}`));
    }
    installFakeSsh(machine, "printf 'Welcome!'; PATH=$HOME/far-bin; exec sh");
    await checkFolder(machine, machine, { host: "box" });
  }
});

Deno.test(
  "a feed_command runs on its agent's machine, and an unreachable one spares it",
  needs("sshd"),
  async () => {
    await using near = new Machine();
    const { far } = await startSshd(near, { client: `Host down\n  Port ${freePort()}` });
    const id = `it's "$HOME"`;
    const bot = feedAgent(far, "bot", { inbox: [{ id }], read: { text: "From afar" } });
    near.configure({ agents: { down: { ...HERMES, host: "down" }, bot: { ...bot, host: "box" } } });
    const { code, stdout, stderr } = await near.hail(["inbox", "--json"]);
    assert.deepEqual([code, jsonLines(stdout).map(({ id }) => id)], [1, [id]]);
    assert.match(stderr, /^hail: down: .*refused/);
    assert.match(await near.ok(["inbox", "read", "bot", id]), /From afar$/);
    assert.deepEqual(far.lines("bot.requests").map((line) => JSON.parse(line)), [["inbox"], ["read", id]]);
  },
);

Deno.test("a pinned key is never used for a feed", needs("sshd"), async () => {
  await using near = new Machine();
  const { far, logins } = await startSshd(near);
  far.script("pinned-command", 'cat >"$HOME/prompt"');
  const pinned = { host: "pinned", forced_command: true };
  near.configure({
    agents: {
      hermes: { ...HERMES, ...pinned },
      claw: { preset: "openclaw", ...pinned },
      bot: { ...feedAgent(far, "bot", {}), ...pinned },
    },
  });
  for (const command of [["jobs"], ["inbox"], ["inbox", "clear"]]) {
    await near.fails(0, command, /hermes was skipped: its key is pinned[^]*claw was[^]*bot was/);
    await near.fails(5, [...command, "bot"], /pinned/);
  }
  await near.fails(5, ["inbox", "read", "hermes", "a"], /pinned/);
  assert.equal(logins(), 0);
});
