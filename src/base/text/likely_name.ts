/** Edits between two words, where swapping neighbours counts as one. */
function editDistance(a: string, b: string): number {
  let beforePrevious: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        previous[j]! + 1,
        row[j - 1]! + 1,
        previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? beforePrevious[j - 2]! + 1 : Infinity,
      );
    }
    [beforePrevious, previous] = [previous, row];
  }
  return previous[b.length]!;
}

/** The known name that `word` is most likely a misspelling of. Short names allow one slip, long ones two, or an ending. */
export function likelyName(word: string, known: Iterable<string>): string | undefined {
  const normalise = (name: string): string => name.toLowerCase().replaceAll("-", "_");
  let best: { name: string; distance: number } | undefined;
  for (const name of known) {
    const allowed = name.length >= 8 || (name.length >= 6 && word.startsWith(name)) ? 2 : 1;
    if (Math.abs(name.length - word.length) > allowed) continue;
    const distance = editDistance(normalise(word), normalise(name));
    if (distance <= allowed && distance < (best?.distance ?? Infinity)) best = { name, distance };
  }
  return best?.name;
}

/** A sentence that offers the likely name, with a space before it, or nothing. */
export function didYouMean(word: string, known: Iterable<string>): string {
  const name = likelyName(word, known);
  return name === undefined ? "" : ` Did you mean "${name}"?`;
}
