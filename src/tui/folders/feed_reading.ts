import { messageOf } from "../../base/errors.ts";
import type { Services } from "../../core/services.ts";
import type { Coverage } from "../../feeds/feeds.ts";
import type { StyledSpan } from "../drawing/lines.ts";
import { type Paragraph, prose, remark, sentence } from "../drawing/paragraphs.ts";
import type { ScreenContext } from "../parts.ts";

/** Feeds start processes, often over SSH, so passing through their folder does not read them each time. */
const FRESH_MS = 60_000;

/** The last reading of the agents' feeds, which is renewed in the background. */
export class FeedReading<Result extends Coverage> {
  result?: Result;
  #problem?: string;
  #warnings: readonly string[] = [];
  #readAt = -Infinity;
  #config?: unknown;
  #current?: AbortController;

  constructor(
    readonly screen: ScreenContext,
    readonly read: (services: Services, signal: AbortSignal) => Promise<Result>,
  ) {}

  readonly load = (isAsked: boolean): void => {
    const { screen } = this;
    const isFresh = performance.now() - this.#readAt < FRESH_MS && this.#config === screen.config.current;
    if (isFresh && !isAsked) return;
    [this.#readAt, this.#config] = [performance.now(), screen.config.current];
    this.#current?.abort();
    const current = this.#current = new AbortController();
    screen.attempt(async () => {
      const warnings: string[] = [];
      const services = { ...screen.services(), warn: (text: string) => void warnings.push(text) };
      const outcome = await this.read(services, AbortSignal.any([screen.signal, current.signal]))
        .then((result) => [result, undefined] as const, (error) => [undefined, messageOf(error)] as const);
      if (current.signal.aborted) return;
      [this.result, this.#problem] = outcome;
      [this.#warnings, this.#current] = [warnings, undefined];
    });
  };

  /** The folder's badge, with a sign if a feed failed or gave a warning, since the count may then be short. */
  badge(count?: StyledSpan): StyledSpan | undefined {
    const sign = (text: string, color: StyledSpan["color"]): StyledSpan => (
      { text: count ? `${count.text} ${text}` : text, color }
    );
    if (this.result?.failures.length) return sign("✗", "red");
    return this.#warnings.length > 0 ? sign("!", "yellow") : count;
  }

  /** How the reading went. `none` is said if it found nothing. */
  remarks(none: string | false): Paragraph[] {
    if (this.#current) return remark("Reading…");
    if (!this.result) {
      return prose(sentence(this.#problem ?? "", this.screen.config.current), { color: "red" });
    }
    const { agents, failures, skipped } = this.result;
    if (agents.length + failures.length + skipped.length === 0) {
      return remark("No agent has a feed. Hermes and OpenClaw do, and any with a feed_command.");
    }
    return [
      ...failures.flatMap(({ agent, message }) => prose(`${agent}: ${message}`, { color: "red" })),
      ...this.#warnings.flatMap((warning) => prose(warning, { color: "yellow" })),
      ...skipped.flatMap(({ agent, message }) => remark(`${agent} was skipped: ${message}`)),
      ...none && agents.length > 0 ? remark(none) : [],
    ];
  }
}
