/** CR CR LF is what Windows makes of a CRLF that is written in text mode. */
export function withUnixLineEnds(text: string): string {
  return text.replace(/\r\r?\n|\r/g, "\n");
}
