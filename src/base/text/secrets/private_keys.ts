import { looksGenerated } from "./credential_values.ts";
import { matchFrom, type SecretSpan } from "./span.ts";

/** Where the key that starts at `bodyStart` ends, or undefined if the marker has no body, as in a parser's code. */
function endOfKey(text: string, bodyStart: number, isCut: boolean): number | undefined {
  // The next line of the body. Before it may come headers such as `Proc-Type`, the quotes of a string, or what a
  // diff or log puts in front of each line, but no statement.
  const fullLine = /[^;(){}]{0,160}?([A-Za-z\d+/]{40}[A-Za-z\d+/=]*)/y;
  // Without an end marker, the body may stop in the middle of a line.
  const lastLine = /(?:[ \t]*\r?\n|(?:\\{1,2}[rn]){1,2})[ \t+>-]{0,20}([A-Za-z\d+/=]+)(?=$|[\r\n"'\\.…])/y;
  // The short lines that may come last, such as a checksum, and the marker.
  const endingPattern = /([^;(){}]{0,240}?)-{4,5} ?END [A-Z\d ]{0,60}-{4,5}/y;
  const onlyBase64 = /^(?:\s|\\[rn])+[A-Za-z\d+/=][A-Za-z\d+/=\s\\]*$/;
  let end = bodyStart;
  for (let line; (line = matchFrom(fullLine, text, end)) && !line[0].includes("PRIVATE KEY");) {
    if (end === bodyStart && !looksGenerated(line[1]!)) break;
    end += line[0].length;
  }
  const ending = matchFrom(endingPattern, text, end);
  if (ending && (end > bodyStart || onlyBase64.test(ending[1]!))) return end + ending[0].length;
  if (isCut && /^[^;(){}]{1,200}$/.test(text.slice(end, end + 201))) return text.length;
  const last = matchFrom(lastLine, text, end);
  const isBody = last && (end > bodyStart ? !/^[A-Za-z][a-z]*$/.test(last[1]!) : last[1]!.length >= 16);
  if (isBody) end += last[0].length;
  return end > bodyStart ? end : undefined;
}

/** Where the body starts that an end marker at `end` closes, for output of which only the last lines were kept. */
function startOfBody(text: string, floor: number, end: number): number | undefined {
  const lines = text.slice(floor, end).split("\n");
  if (lines.pop()!.trim() !== "") return undefined;
  const body = lines.slice(lines.findLastIndex((line) => !/^\s*[A-Za-z\d+/=]+\r?$/.test(line)) + 1);
  const first = body.findIndex((line) => line.length >= 16);
  return first < 0 ? undefined : text.lastIndexOf("\n", end) - body.slice(first).join("\n").length;
}

/** Finds PEM, OpenSSH and PGP private keys, whole or with either end missing. */
export function findPrivateKeys(text: string, isCut: boolean): SecretSpan[] {
  const markerPattern = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{4,5}/g;
  const spans: SecretSpan[] = [];
  for (let from = 0, marker; (marker = matchFrom(markerPattern, text, from));) {
    const markerEnd = marker.index + marker[0].length;
    const [start, end] = marker[1] === "BEGIN"
      ? [marker.index, endOfKey(text, markerEnd, isCut)]
      : [startOfBody(text, from, marker.index), markerEnd];
    if (start !== undefined && end !== undefined) spans.push([start, end]);
    from = end ?? markerEnd;
  }
  return spans;
}
