import { splitText } from "./split_text.ts";

/** As `splitText`, for a limit that is not in UTF-16 units: a part that does not fit is split again. */
export function splitToFit(text: string, units: number, fits: (part: string) => boolean): string[] {
  return splitText(text, units).flatMap((part) =>
    fits(part) ? [part] : splitToFit(part, Math.ceil(units / 2), fits)
  );
}
