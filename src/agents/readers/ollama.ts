import { plainText } from "../../base/text/plain_text.ts";
import { sumOfKnown } from "../../base/usage.ts";
import { BROKE_OFF, type Exit, failureKind, type Reading } from "./reader.ts";
import { TextReader } from "./text.ts";

/** For a cloud model without a sign-in, `ollama run` prints this in place of an answer, and exits 0. */
const SIGN_IN_NOTICE = /^\s*You need to be signed in to Ollama/;

export class OllamaReader extends TextReader {
  /** `isVerbose`: the program was asked for its figures, which it prints on stderr only after a whole answer. */
  constructor(private readonly isVerbose = false) {
    super();
  }

  override finish({ code, stderr }: Exit): Reading {
    // `ollama run` prints an empty line after every answer.
    const text = this.output.text.replace(/\n\n$/, "");
    if (SIGN_IN_NOTICE.test(text)) return { text, failure: "signed_out" };
    const report = plainText(stderr);
    const count = (line: RegExp): number | undefined => sumOfKnown(Number(line.exec(report)?.[1]));
    const usage = {
      inputTokens: count(/^prompt eval count: +(\d+)/m),
      outputTokens: count(/^eval count: +(\d+)/m),
    };
    const warning = /Added image '/.test(report)
      ? "took a path out of the prompt, and gave its model that image instead"
      : undefined;
    this.trace = { usage, warning };
    if (code === 0) {
      const hasEnded = !this.isVerbose || text === "" || /total duration:|eval count:/.test(report);
      return hasEnded ? { text } : { text, ...BROKE_OFF };
    }
    const error = /Error: .*/.exec(report)?.[0] ?? "";
    const failure = /\bserver busy\b/.test(error) ? "overloaded" : failureKind(error);
    return failure === "error" ? { text } : { text: error, failure };
  }
}
