/** What only a command's own page of help shows. */
export interface CommandDetails {
  /** Lines for a shell, within 78 columns. One that starts with `#` explains those after it. */
  readonly examples: readonly string[];
  /** What holds without a flag, by its long spelling, where the flag's own text does not say. */
  readonly defaults?: Readonly<Record<string, string>>;
  /** The page's last paragraph. */
  readonly note?: string;
}
