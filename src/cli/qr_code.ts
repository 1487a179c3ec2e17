import { renderUnicodeCompact } from "uqr";

/** The blocks are the code's light parts. Their colours are fixed, since some cameras cannot read a negative. */
export function qrCode(text: string, hasColours: boolean): string {
  const code = renderUnicodeCompact(text, { border: 2 });
  return hasColours ? code.replace(/^.+$/gm, "\x1b[97;40m$&\x1b[0m") : code;
}
