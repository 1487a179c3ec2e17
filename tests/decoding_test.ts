import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { decodeAnyText } from "../src/text/any_encoding.ts";

const utf8 = (text: string) => Buffer.from(text);
const latin1 = (text: string) => Buffer.from(text, "latin1");
const utf16 = (text: string) => Buffer.from(text, "utf16le");
const utf32 = (text: string) => Buffer.from(Uint32Array.from(text, (char) => char.codePointAt(0)!).buffer);

/** Deno only decodes these encodings, so each character's bytes are found by trying them all. */
function encoded(text: string, label: string) {
  const decoder = new TextDecoder(label);
  const table = new Map<string, number[]>();
  const note = (...bytes: number[]) => {
    const char = decoder.decode(Uint8Array.from(bytes));
    if (!table.has(char)) table.set(char, bytes);
  };
  for (let byte = 0; byte < 256; byte++) note(byte);
  for (let lead = 0x81; lead < 255 && !/^(windows|koi8)/.test(label); lead++) {
    for (let trail = 0x40; trail < 255; trail++) note(lead, trail);
  }
  return Buffer.from([...text].flatMap((char) => table.get(char) ?? assert.fail(`${label} lacks ${char}`)));
}

const RUSSIAN = "Сервер не отвечает после обновления.\r\nПроверьте настройки и повторите попытку.\r\n";
const JAPANESE = "サーバーが更新の後で応答しません。\n設定を確認してから、もう一度お試しください。\n";

Deno.test("Unicode is read in each of its forms, without the mark and with its line ends", async () => {
  for (const text of ["Zoë paid €5 🎉\r\nnext line\rthe last\n", "hi", RUSSIAN, JAPANESE]) {
    const marked = `\ufeff${text}`;
    const wide = [utf16(text), utf16(text).swap16(), utf16(marked), utf16(marked).swap16()];
    for (const bytes of [utf8(text), utf8(marked), ...wide, utf32(marked), utf32(marked).swap32()]) {
      assert.deepEqual(await decodeAnyText(bytes), { text }, bytes.toString("hex"));
    }
  }
  assert.deepEqual(await decodeAnyText(utf8("")), { text: "" });
  assert.deepEqual(await decodeAnyText(utf8("a \ufffd stays")), { text: "a \ufffd stays" });
});

Deno.test("an older encoding is recognised and named", async () => {
  const cases = [
    [
      "windows-1252",
      "Le serveur ne répond plus après la mise à jour – vérifiez les paramètres, s’il vous plaît.\n",
    ],
    ["windows-1252", "id;name;city\n1;Müller;Köln\n2;Søren;Århus\n3;Peña;São Paulo\n4;Crème;Besançon\n"],
    [
      "windows-1250",
      "Serwer nie odpowiada po aktualizacji. Sprawdź ustawienia i spróbuj jeszcze raz, żeby się połączyć.\n",
    ],
    [
      "windows-1250",
      "Server po aktualizaci neodpovídá. Zkontrolujte nastavení a zkuste to ještě jednou, děkujeme předem.\n",
    ],
    ["windows-1251", RUSSIAN],
    ["koi8-r", RUSSIAN],
    ["shift_jis", JAPANESE],
    [
      "gbk",
      "服务器在更新之后没有响应。\n请检查你的设置，然后再试一次。我们的工作人员会在今天处理这个问题。\n",
    ],
    [
      "big5",
      "伺服器在更新之後沒有回應。\n請檢查你的設定，然後再試一次。我們的工作人員會在今天處理這個問題。\n",
    ],
    ["euc-kr", "서버가 업데이트 후에 응답하지 않습니다.\n설정을 확인하고 다시 시도해 주세요.\n"],
  ];
  for (const [guessed, text] of cases) {
    assert.deepEqual(await decodeAnyText(encoded(text, guessed)), { text, guessed });
  }
});

Deno.test("a very short text is taken for windows-1252", async () => {
  for (const text of ["é", "café", "Größe", "€5", "“ok”", "ação", "naïve señor\n", "20 °C ± 2", "à è ù"]) {
    assert.deepEqual(await decodeAnyText(encoded(text, "windows-1252")), { text, guessed: "windows-1252" });
  }
});

Deno.test("a diff keeps its UTF-8 lines beside Latin-1 ones", async () => {
  const [head, old, rest] = ["@@ -1 +1 @@ 日本語\r\n", "-café crème\n", "+café crème ✓\n"];
  assert.deepEqual(await decodeAnyText(Buffer.concat([utf8(head), latin1(old), utf8(rest)])), {
    text: head + old + rest,
    guessed: "windows-1252",
  });
});

Deno.test("UTF-8 that was cut inside a character loses only that one", async () => {
  assert.equal(
    (await decodeAnyText(utf8("Сервер не отвечает").subarray(0, -1)))?.text,
    "Сервер не отвечае\ufffd",
  );
  assert.deepEqual(await decodeAnyText(utf8("café").subarray(0, -1), true), { text: "caf" });
});

Deno.test("a log with colours, bells and backspaces is text", async () => {
  const text = "\x1b[31mFAIL\x1b[0m\x07 50%\b\b\b99%\r\x1b[2K\x1b(B\x0f\f\n".repeat(20);
  assert.deepEqual(await decodeAnyText(utf8(text)), { text });
});

Deno.test("a binary file is refused", async () => {
  const packed = gzipSync(Array.from({ length: 3000 }, (_, i) => i * i).join());
  const files = {
    png: latin1("\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
    pdf: latin1("%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n"),
    docx: latin1("PK\x03\x04\x14\0\x06\0[Content_Types].xml"),
    program: Deno.readFileSync("/bin/sh"),
    packed,
    "noise without NULs": packed.filter((byte) => byte !== 0),
    zeros: new Uint8Array(64),
    "a NUL": utf8("hello\0world\n"),
    "names from find -print0": utf8("./a.txt\0./notes.md\0./src/main.ts\0./b\0\n"),
    "a late NUL": utf8(`${"line\n".repeat(50_000)}\0\n`),
  };
  for (const [name, bytes] of Object.entries(files)) {
    assert.equal(await decodeAnyText(bytes), undefined, name);
  }
});

Deno.test("8 MiB is read whole, even where the first accent comes at the end", async () => {
  const filled = (bytes: Uint8Array) =>
    Buffer.alloc(Math.floor(2 ** 23 / bytes.length) * bytes.length, bytes);
  const cases = [
    [filled(encoded(RUSSIAN, "windows-1251")), RUSSIAN],
    [filled(utf16(RUSSIAN)), RUSSIAN],
    [Buffer.concat([utf32("\ufeff"), filled(utf32(RUSSIAN))]), RUSSIAN],
    [Buffer.concat([filled(utf8("naïve\n")), latin1("café")]), "naïve\ncafé"],
    [Buffer.concat([filled(utf8("word ")), latin1("café")]), "word café"],
  ] as const;
  for (const [bytes, end] of cases) {
    assert.ok((await decodeAnyText(bytes))?.text.endsWith(end));
  }
});
