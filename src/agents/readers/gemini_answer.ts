import { listAt, stringAt, valueAt } from "../../base/text/json.ts";

/** After each of these, Gemini CLI throws the model's last response away and asks again. */
const DISCARDING_RECORDS: readonly unknown[] = [
  "gemini_cli.chat.content_retry",
  "gemini_cli.network_retry_attempt",
  "loop_detected",
];

/** Times are ISO timestamps of Gemini CLI's own clock, which sort as text. */
interface Piece {
  readonly at: string;
  text: string;
}

interface Request {
  readonly at: string;
  isDiscarded: boolean;
}

/**
 * Gemini CLI's answer: what its model said after the last tool call, and before a hook made it go on. The stream runs
 * all responses together, failed ones too. The log, which comes last if at all, tells them apart.
 */
export class GeminiAnswer {
  /** Why the model stopped its last response, in the log's words. */
  finishReason?: string;
  readonly #pieces: Piece[] = [];
  /** How many pieces belong to turns that the model had ended. */
  #closedPieces = 0;
  readonly #requests: Request[] = [];
  /** Whether the last request was for the conversation, and not for a subagent or a utility. */
  #isMainRequest = false;

  add(text: string, at = ""): void {
    const last = this.#pieces.length > this.#closedPieces ? this.#pieces.at(-1) : undefined;
    if (last?.at === at) last.text += text;
    else this.#pieces.push({ at, text });
  }

  closeTurn(at = ""): void {
    this.#closedPieces = this.#pieces.length;
    this.#requests.push({ at, isDiscarded: false });
  }

  dropNarration(): void {
    this.#pieces.length = this.#closedPieces;
  }

  takeRecord(record: unknown): void {
    const [name, isMain] = [valueAt(record, "event.name"), valueAt(record, "role") === "main"];
    if (name === "gemini_cli.api_request") {
      this.#isMainRequest = isMain;
      if (isMain) this.#requests.push({ at: stringAt(record, "event.timestamp") ?? "", isDiscarded: false });
      if (isMain) this.finishReason = undefined;
    }
    if (name === "gemini_cli.api_response" && isMain) {
      this.finishReason = listAt(record, "finish_reasons").map((reason) => stringAt(reason))
        .findLast((reason) => reason !== "stop");
    }
    if (DISCARDING_RECORDS.includes(name) && this.#isMainRequest) this.#requests.at(-1)!.isDiscarded = true;
  }

  get text(): string {
    const requests = this.#requests.toSorted((a, b) => a.at < b.at ? -1 : a.at > b.at ? 1 : 0);
    const responses = new Map<Request | undefined, string>();
    let next = 0;
    for (const { at, text } of this.#pieces) {
      while (next < requests.length && requests[next]!.at < at) next++;
      responses.set(requests[next - 1], (responses.get(requests[next - 1]) ?? "") + text);
    }
    // A discarded response that nothing replaced is all there is.
    return [...responses]
      .filter(([request], i) => !request?.isDiscarded || i === responses.size - 1)
      .map(([, text]) => text).join("\n\n");
  }
}
