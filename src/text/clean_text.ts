import { plainText } from "./plain_text.ts";

/** Overrides, embeddings and isolates, which reorder the text around them. */
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** `text` without anything that moves the cursor or the reading direction. */
export function cleanText(text: string): string {
  return plainText(text).replace(DIRECTION_CONTROLS, "");
}
