import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { globSync } from "node:fs";
import { isWholeFile, mediaTypeOf } from "../../../src/base/media_type.ts";
import { pdf, png } from "../../support/attachments.ts";
import { InProcessMachine } from "../../support/in_process.ts";
import type { Machine } from "../../support/machine.ts";
import { setUpViewers } from "../../support/viewers.ts";
import { until } from "../../support/waiting.ts";

const [SHOT, OTHER] = [png(1), png(2)];
const hash = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");
const leftFiles = ({ root }: Machine) => globSync(`${root}/tmp/hail-files-*`);

Deno.test("each format is told by its bytes, and so is a file that was cut short", () => {
  const thumbnail = "ffe10008ffd80000ffd9";
  const files = {
    "image/png": SHOT,
    "application/pdf": pdf(),
    "image/jpeg": Uint8Array.fromHex(`ffd8${thumbnail}ffda0002${"12".repeat(4000)}ffd9`),
    "image/gif": Uint8Array.fromBase64("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"),
    "image/webp": Uint8Array.fromBase64("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="),
  };
  for (const [mediaType, bytes] of Object.entries(files)) {
    assert.deepEqual([mediaTypeOf(bytes), isWholeFile(bytes)], [mediaType, true]);
    assert.equal(isWholeFile(bytes.subarray(0, -5)), false, mediaType);
  }
  for (const text of ["", "GIF89a is the newer format.", "%PDF-1.4 is how one starts.", "<svg/>"]) {
    assert.equal(mediaTypeOf(new TextEncoder().encode(text)), undefined, text);
  }
});

Deno.test("a program that takes paths gets private copies, in order, which are gone afterwards", async () => {
  await using machine = new InProcessMachine();
  const { seen } = setUpViewers(machine);
  const large = png(3, 1700);
  machine.write("it's $(a) shot.txt", SHOT);
  machine.write("paper", pdf());
  machine.write("notes.png", "Only text.");
  const files = ["it's $(a) shot.txt", "-", "notes.png", "paper"].flatMap((name) => ["--context", name]);
  await machine.ok(["viewer", ...files, "Compare them"], { stdin: large });
  assert.deepEqual(seen(), [
    `700 600 1-it-s-a-shot.png ${hash(SHOT)}`,
    `700 600 2-stdin.png ${hash(large)}`,
    `700 600 3-paper.pdf ${hash(pdf())}`,
  ]);
  assert.match(
    machine.read("prompt"),
    /^\[hail\][^]*in this order: "it's \$\(a\) shot.txt", "stdin", "paper"[^]*Only text/,
  );
  assert.match((await machine.messages("ask"))[0].text, /\[context: stdin, image\/png, 867\d{4} bytes\]/);
  assert.deepEqual(leftFiles(machine), []);
});

Deno.test("the copies are gone after a failure and a timeout too", async () => {
  await using machine = new InProcessMachine();
  for (const [ending, code] of [["exit 3", 6], ["trap '' TERM; sleep 60", 75]] as const) {
    const { seen } = setUpViewers(machine, ending);
    await machine.fails(code, ["viewer", `--timeout=${code === 75 ? 2 : 60}`, "Look"], /viewer/, {
      stdin: SHOT,
    });
    assert.equal(seen().length, 1);
    await until("the copies are removed", () => leftFiles(machine).length === 0);
  }
});

Deno.test("an agent that cannot take a file is refused before anything runs, and those that can are named", async () => {
  await using machine = new InProcessMachine();
  const others = {
    remote: { preset: "pi", host: "box", forced_command: true },
    gemini: { preset: "gemini" },
    hermes: { preset: "hermes" },
  };
  setUpViewers(machine, "echo Seen.", others);
  for (const [name, bytes] of Object.entries({ a: SHOT, b: OTHER, paper: pdf() })) machine.write(name, bytes);
  const cases: [string[], RegExp][] = [
    [
      ["plain", "--context=a"],
      /a is an image, and hail has no way to give plain one\. .*: viewer, single, hermes$/m,
    ],
    [["gemini", "--context=a"], /no way to give gemini one/],
    [["remote", "--context=a"], /no way to give remote one through a pinned key/],
    [["single", "--context=paper"], /paper is a PDF.* can take it: viewer$/m],
    [["hermes", "--context=a", "--context=b"], /hermes takes 1 attachment at a time, and these are 2/],
    [["send", "plain", "--context=a"], /no way to give plain one/],
  ];
  for (const [args, reason] of cases) await machine.fails(2, [...args, "Look"], reason);
  assert.deepEqual([machine.has("prompt"), machine.kinds()], [false, []]);

  assert.equal((await machine.json(["--skill=look", "--context=a", "Look"]))[0].agent, "viewer");
  const [{ answers }] = await machine.json(["council", "--agents=viewer,plain", "--context=a", "Look"]);
  assert.deepEqual(answers.map(({ ok }) => ok), [true, false]);
  assert.match(answers[1].reply, /no way to give plain one/);
});

Deno.test("a broken, unknown or oversized file is a usage error that says why", async () => {
  await using machine = new InProcessMachine();
  setUpViewers(machine);
  const heic = Uint8Array.fromHex("00000018667479706865696300000000");
  const files = {
    cut: SHOT.subarray(0, 100_000),
    heic,
    huge: png(1, 1900),
    a: png(1, 1400),
    b: png(2, 1400),
  };
  for (const [name, bytes] of Object.entries(files)) machine.write(name, bytes);
  const cases: [string[], RegExp, Uint8Array?][] = [
    [["--context=cut", "Look"], /cannot use cut as context: it starts as image\/png does, but is cut short/],
    [["--context=heic", "Look"], /Only text, PNG, JPEG, GIF, WebP and PDF can be sent/],
    [["--context=huge", "Look"], /cannot use huge as context: .*10 MiB in all/],
    [["--context=a", "--context=b", "Look"], /cannot use b as context: .*10 MiB in all/],
    [["--context=a", "Look"], /are 2 files of \d+ bytes.*scale them down/, files.b],
    [[], /stdin holds image\/png, which cannot be the message/, SHOT],
    [["What is this?", "-i", "a"], /-i is not a flag\. To send an image or another file, use --context FILE/],
  ];
  for (const [args, reason, stdin] of cases) await machine.fails(2, ["viewer", ...args], reason, { stdin });
  assert.deepEqual(machine.kinds(), []);
});

Deno.test("a follow-up without a conversation gets the thread's image again, or its caller is warned", async () => {
  await using machine = new InProcessMachine();
  const { seen } = setUpViewers(machine);
  const follow = (agent: string, stdin?: Uint8Array) =>
    machine.hail([agent, "--thread=t", "And now?"], { stdin });
  machine.write("shot", SHOT);
  await machine.ok(["viewer", "--thread=t", "--context=shot", "Look"]);
  machine.write("shot", "It has changed since.");
  assert.match(
    (await follow("viewer", OTHER)).stderr,
    /^hail: viewer also gets this thread's shot\.\nhail: thread/,
  );
  assert.deepEqual(seen().map((line) => line.split(" ").at(-1)), [hash(SHOT), hash(OTHER)]);

  assert.match((await follow("single")).stderr, /single is told of this thread without shot \(no room\)/);
  assert.deepEqual(seen(), [`700 600 1-stdin.png ${hash(OTHER)}`]);
  assert.match((await follow("plain")).stderr, /without shot \(which it cannot take\), stdin \(which/);
  assert.match(machine.read("prompt"), /Left out of this thread's history: shot/);
  Deno.removeSync(machine.path(".hail/payloads"), { recursive: true });
  assert.match((await follow("viewer")).stderr, /without shot \(expired\), stdin \(expired\)/);
});

Deno.test("--dry-run names each file, and leaves its bytes out", async () => {
  await using machine = new InProcessMachine();
  setUpViewers(machine);
  const printed = await machine.ok(["viewer", "--dry-run", "--json", "Look"], { stdin: SHOT });
  const { attachments, command } = JSON.parse(printed);
  assert.deepEqual(attachments, [{
    name: "stdin",
    media_type: "image/png",
    bytes: SHOT.length,
    sha256: hash(SHOT),
  }]);
  assert.equal(command.at(-1), "--see=HAIL_FILES/1-stdin.png");
  assert.ok(printed.length < 3000);
});

Deno.test("an ACP agent that does not say that it takes images gets no prompt", async () => {
  await using machine = new InProcessMachine();
  const greeting = '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":1,"agentCapabilities":{}}}';
  const command = machine.script("peer", `read -r line; echo '${greeting}'; cat >"$HOME/received"`);
  machine.configure({ agents: { peer: { preset: "acp", command } } });
  await machine.fails(6, ["peer", "Look"], /could not start: it does not say that it takes images/, {
    stdin: SHOT,
  });
  assert.equal(machine.read("received"), "");
});

Deno.test("with no agents file, a refusal names the agent on PATH that can take the file", async () => {
  await using machine = new InProcessMachine();
  for (const name of ["claude", "codex"]) machine.script(name, "exit 1");
  machine.write("paper", pdf());
  await machine.fails(2, ["codex", "--context=paper", "Read it"], /can take it: claude$/m);
});
