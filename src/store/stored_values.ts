// How values pass between hail and SQLite. `undefined` is NULL, a boolean is 0 or 1, and an object is JSON.
//
// SQLite's functions and its driver end a text at the first NUL, so a NUL is stored as U+FDD0, a code point that Unicode
// keeps for a program's own use. U+FDD1 goes before either of the two where the text itself has one.

export function toStored(value: unknown): string | number | null {
  if (value === undefined || value === null) return null;
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.replace(/[\0\ufdd0\ufdd1]/g, (found) => found === "\0" ? "\ufdd0" : `\ufdd1${found}`);
}

function textOf(stored: string): string {
  return stored.replace(/\ufdd1([\ufdd0\ufdd1])|\ufdd0/g, (_, literal?: string) => literal ?? "\0");
}

/** A column that is named like `isOpen` gives a boolean, and one like `requestJson` gives the parsed `request`. */
export function fromStored(stored: Record<string, unknown>): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  for (const name in stored) {
    const value = typeof stored[name] === "string" ? textOf(stored[name]) : stored[name] ?? undefined;
    if (name.endsWith("Json")) row[name.slice(0, -4)] = value && JSON.parse(String(value));
    else row[name] = value !== undefined && /^is[A-Z]/.test(name) ? Boolean(value) : value;
  }
  return row;
}
