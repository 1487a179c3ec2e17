import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { decodeLossily, requireText } from "../../../src/base/text/encoding.ts";
import { RECORDER } from "../../support/delegating.ts";
import { HAIL, Machine } from "../../support/machine.ts";

const utf8 = (text: string) => Buffer.from(text);
const latin1 = (text: string) => Buffer.from(text, "latin1");
const utf16 = (text: string) => Buffer.from(text, "utf16le");

Deno.test("UTF-8 and marked UTF-16 are read without the mark, and with their line ends", () => {
  const log = "\x1b[31mFAIL\x1b[0m\x07 50%\b\b\b99%\r\x1b[2K\x1b(B\x0f\f\n";
  for (
    const text of ["Zoë paid €5 🎉\r\nnext line\rthe last\n", "", "応答しません。\n", "a \ufffd stays", log]
  ) {
    const marked = `\ufeff${text}`;
    for (const bytes of [utf8(text), utf8(marked), utf16(marked), utf16(marked).swap16()]) {
      assert.deepEqual([requireText(bytes), decodeLossily(bytes)], [text, text], bytes.toString("hex"));
    }
  }
});

Deno.test("anything else is refused with its name and cause", () => {
  const nul = /^f holds NUL bytes, so it is binary, or UTF-16 without a byte order mark/;
  const cases: [Uint8Array, RegExp][] = [
    [latin1("café"), /^f is not UTF-8 text, at line 1\..*: iconv -f windows-1252 -t utf-8 f$/],
    [Buffer.concat([utf8("naïve\n".repeat(500_000)), latin1("café")]), /at line 500001\./],
    [utf8("Сервер").subarray(0, -1), /is not UTF-8 text/],
    [utf16("\ufeffa\nb\ud800c"), /at line 2\..*iconv -c -f utf-16 /],
    [utf16("no mark"), nul],
    [latin1("\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), nul],
    [Deno.readFileSync("/bin/sh"), nul],
    [gzipSync("text"), nul],
    [utf8(`${"line\n".repeat(50_000)}\0\n`), nul],
  ];
  for (const [bytes, message] of cases) {
    assert.throws(() => requireText(bytes, "f"), { kind: "usage", message });
  }
});

Deno.test("where a refusal would hide data, bad bytes show as U+FFFD", () => {
  assert.equal(decodeLossily(latin1("café crème")), "caf\ufffd cr\ufffdme");
  assert.equal(decodeLossily(utf8("café").subarray(0, -1), true), "caf");
});

Deno.test("the iconv line of a refusal makes the input acceptable, and a reply's bad bytes are shown", async () => {
  await using machine = new Machine();
  machine.agents({ fake: RECORDER, old: "printf 'caf\\351'" });
  for (const stdin of [latin1("Grüße\n"), utf16("Grüße\n")]) {
    machine.write("my notes.txt", stdin);
    const refusals = await Promise.all([
      machine.fails(2, ["fake", "x", "--context", "my notes.txt"], /^hail: my notes.txt /),
      machine.fails(2, ["fake", "x"], /^hail: stdin /, { stdin }),
    ]);
    for (const refusal of refusals) {
      await machine.spawn("sh", ["-c", `${/iconv .*/.exec(refusal)![0]} | ${HAIL} fake x`], { stdin }).done;
      assert.match(machine.read("prompt"), /\nGrüße\n/);
      Deno.removeSync(machine.path("prompt"));
    }
  }
  assert.equal(await machine.ok(["old", "x"]), "caf\ufffd");
});
