// The terminal's own styles and palette, which suit a light theme as well as a dark one.

export const BOLD = 1;
export const DIM = 2;
export const UNDERLINED = 4;
export const FAILURE = 31;
export const ADDED = 32;
export const CODE = 36;

/** No style outlasts the text, so that whatever is written next, or an end at any moment, leaves the terminal plain. */
export function styled(text: string, styles: readonly number[]): string {
  return styles.length === 0 || text === "" ? text : `\x1b[${styles.join(";")}m${text}\x1b[0m`;
}
