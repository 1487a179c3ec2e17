// SQLite's functions and its driver end a text at the first NUL, so a NUL is stored as U+FDD0, a code point that Unicode
// keeps for a program's own use. U+FDD1 goes before either of the two where the text itself has one.

export function toStored<T>(value: T): T | string {
  if (typeof value !== "string") return value;
  return value.replace(/[\0\ufdd0\ufdd1]/g, (found) => found === "\0" ? "\ufdd0" : `\ufdd1${found}`);
}

/** Changes the row's texts back to what `toStored` was given. */
export function fromStored<Row>(row: Row): Row {
  const columns = row as Record<string, unknown> | undefined;
  for (const name in columns) {
    const value = columns[name];
    if (typeof value !== "string") continue;
    columns[name] = value.replace(/\ufdd1([\ufdd0\ufdd1])|\ufdd0/g, (_, literal?: string) => literal ?? "\0");
  }
  return row;
}
