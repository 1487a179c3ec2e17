import { plainText } from "../../base/text/plain_text.ts";
import { type Exit, failureKind, type Reading } from "./reader.ts";
import { TextReader } from "./text.ts";

/** For a cloud model without a sign-in, `ollama run` prints this in place of an answer, and exits 0. */
const SIGN_IN_NOTICE = /^\s*You need to be signed in to Ollama/;

export class OllamaReader extends TextReader {
  override finish({ code, stderr }: Exit): Reading {
    // `ollama run` prints an empty line after every answer.
    const text = this.output.text.replace(/\n\n$/, "");
    if (SIGN_IN_NOTICE.test(text)) return { text, failure: "signed_out" };
    const error = code === 0 ? undefined : /Error: .*/.exec(plainText(stderr))?.[0];
    return error && failureKind(error) === "usage_limit" ? { text: error, failure: "usage_limit" } : { text };
  }
}
