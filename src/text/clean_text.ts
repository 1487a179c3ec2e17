export { plainText as cleanText } from "./plain_text.ts";
