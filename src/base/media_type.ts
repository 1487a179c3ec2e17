// What kind of file some bytes are. A name proves nothing, and stdin has none.

interface Format {
  readonly mediaType: string;
  readonly start: RegExp;
  /** A provider refuses a file that was cut short, and some programs then go on without it. */
  readonly isWhole: (content: string) => boolean;
}

const FORMATS: readonly Format[] = [
  { mediaType: "image/png", start: /^\x89PNG\r\n/, isWhole: (content) => content.includes("IEND\xaeB`\x82") },
  {
    mediaType: "image/jpeg",
    start: /^\xff\xd8\xff/,
    // A thumbnail among the headers has an end mark of its own.
    isWhole: (content) => content.includes("\xff\xd9", endOfJpegHeaders(content)),
  },
  {
    mediaType: "image/gif",
    start: /^GIF8[79]a[^]*\0/,
    isWhole: (content) => content.includes("\0;", content.length - 1024),
  },
  {
    mediaType: "image/webp",
    start: /^RIFF[^]{4}WEBPVP8/,
    isWhole: (content) => content.length >= 8 + numberIn([...content.slice(4, 8)].reverse().join("")),
  },
  {
    mediaType: "application/pdf",
    start: /^%PDF-\d\.\d[ \t]*[\r\n%]/,
    isWhole: (content) => content.includes("%%EOF"),
  },
];

/** The bytes as one number, the highest first. */
function numberIn(bytes: string): number {
  return [...bytes].reduce((number, byte) => number * 256 + byte.charCodeAt(0), 0);
}

/** Where a JPEG's image data starts. Each header before it gives its own length. */
function endOfJpegHeaders(content: string): number {
  let at = 2;
  while (content[at] === "\xff" && content[at + 1] !== "\xda") {
    at += content[at + 1] === "\xff" ? 1 : 2 + numberIn(content.slice(at + 2, at + 4));
  }
  return at;
}

/** A character for each byte. TextDecoder's "latin1" is really Windows-1252, which moves some of them. */
function asCharacters(bytes: Uint8Array): string {
  return new TextDecoder("utf-16le").decode(Uint16Array.from(bytes));
}

function formatOf(bytes: Uint8Array): Format | undefined {
  const start = asCharacters(bytes.subarray(0, 1024));
  return FORMATS.find((format) => format.start.test(start));
}

/** The media type of a PNG, JPEG, GIF, WebP or PDF file. Its first kilobyte is enough. */
export function mediaTypeOf(bytes: Uint8Array): string | undefined {
  return formatOf(bytes)?.mediaType;
}

/** Whether such a file has its format's end. */
export function isWholeFile(bytes: Uint8Array): boolean {
  return formatOf(bytes)?.isWhole(asCharacters(bytes)) ?? false;
}
