import chardet from "chardet";

const WESTERN = "windows-1252";
const LATIN = [WESTERN, "windows-1250", "iso-8859-2", "windows-1254", "windows-1257"];
/** Below this many bytes, the detector cannot tell one Latin encoding from another. */
const ENOUGH_BYTES = 40;

/** The standard name, or undefined for an encoding that is Unicode or cannot be decoded here. */
function labelOf(name: string): string | undefined {
  try {
    const { encoding } = new TextDecoder(name);
    // The detector knows GBK only as its later superset, and the two decode alike.
    return encoding.startsWith("utf-") ? undefined : encoding.replace("gb18030", "gbk");
  } catch {
    return undefined;
  }
}

/** Latin scripts scatter their accents among ASCII. The others write whole words above it. */
function isLatin(sample: Uint8Array): boolean {
  let [high, inRuns] = [0, 0];
  for (const [i, byte] of sample.entries()) {
    if (byte < 0x80) continue;
    high++;
    if (sample[i + 1]! >= 0x80 && sample[i + 2]! >= 0x80) inRuns++;
  }
  return inRuns <= high / 8;
}

/** The likeliest encoding, as `TextDecoder` names it, for bytes that are not Unicode. */
export function guessEncoding(sample: Uint8Array): string {
  const isClean = (label: string): boolean =>
    !/[\x80-\x9f\ufffd]/.test(new TextDecoder(label).decode(sample, { stream: true }));
  const matches = chardet.analyse(sample).flatMap(({ name, confidence }) => {
    const label = labelOf(name);
    return label && confidence > 0 && isClean(label) ? [{ label, confidence }] : [];
  });
  if (!isLatin(sample)) {
    return (matches.find(({ label }) => !LATIN.includes(label)) ?? matches[0])?.label ?? WESTERN;
  }
  const [best] = matches;
  const western = matches.find(({ label }) => label === WESTERN)?.confidence ?? 0;
  const isSure = best &&
    (LATIN.includes(best.label)
      ? sample.length >= ENOUGH_BYTES && best.confidence > western * 1.2
      : best.confidence > 50);
  return isSure ? best.label : WESTERN;
}
