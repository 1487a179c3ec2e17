/** Lines up rows of cells. The columns numbered in `rightAligned` end together, as figures should. */
export function columns(rows: readonly string[][], rightAligned: readonly number[] = []): string {
  const widths = rows[0]!.map((_, i) => Math.max(...rows.map((cells) => cells[i]?.length ?? 0)));
  const align = (cell: string, i: number): string =>
    rightAligned.includes(i) ? cell.padStart(widths[i]!) : cell.padEnd(widths[i]!);
  return rows.map((cells) => cells.map(align).join("  ").trimEnd()).join("\n");
}
