// Real files of real size. Their noise cannot be compressed, and tells one from another.

import { createCipheriv } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";

function noise(length: number, seed: number) {
  return createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(length));
}

function chunk(type: string, data: Uint8Array) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** A square PNG of about three bytes a pixel: 270 kB by default. */
export function png(seed = 1, side = 300) {
  const rows = noise((3 * side + 1) * side, seed);
  for (let row = 0; row < side; row++) rows[row * (3 * side + 1)] = 0;
  const header = Buffer.from([0, 0, side >> 8, side & 255, 0, 0, side >> 8, side & 255, 8, 2, 0, 0, 0]);
  const parts = [
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(rows, { level: 0 })),
    chunk("IEND", Buffer.of()),
  ];
  return new Uint8Array(Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...parts]));
}

/** A PDF of one page. It is all ASCII, and so could pass for text. */
export function pdf() {
  const page = `BT /F1 12 Tf 20 100 Td (Invoice 42) Tj ET\n% ${noise(50_000, 9).toString("hex")}`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
    `<</Length ${page.length}>>\nstream\n${page}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
  ];
  let [text, table] = ["%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"];
  for (const [i, object] of objects.entries()) {
    table += `${String(text.length).padStart(10, "0")} 00000 n \n`;
    text += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  return new TextEncoder().encode(
    `${text}${table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n${text.length}\n%%EOF\n`,
  );
}

export const VERDICT_SCHEMA = {
  type: "object",
  properties: { verdict: { type: "string", enum: ["ship", "hold"] }, id: { type: "integer" } },
  required: ["verdict", "id"],
  additionalProperties: false,
};
