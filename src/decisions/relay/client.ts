import { backoffMs, pause, until } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { parseObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import type { Services } from "../../core/services.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import { type Ending, type Job, plainJob } from "../../runner/job.ts";
import { BRIEF_WAIT_MS } from "../../store/journal.ts";
import type { QuestionOutcome } from "../../store/question_outcome.ts";
import type { QuestionRequest } from "../../store/question_request.ts";
import { type Question, readQuestion } from "../../store/questions.ts";
import { reapDecision } from "../../store/reap_decisions.ts";
import { ASKER_GONE, closeQuestion } from "../../store/settle.ts";
import { ChannelClosed } from "../channel.ts";
import { type Content, hidesSomething } from "../masked_content.ts";
import { exactRequest, keepExactAnswer } from "../question_files.ts";
import {
  idOfTicket,
  type RelayOpening,
  type RelayRequest,
  RelayResponse,
  RESPONSE_MARK,
  STANDING_SECONDS,
  WAIT_SECONDS,
} from "./protocol.ts";

/** Any login shell can read it. A pinned key runs its own command instead. */
const RELAY_COMMAND = "exec /bin/sh -c 'PATH=$PATH:$HOME/.local/bin exec hail human relay'";
const LIMIT_SECONDS = { ask: 300, notify: 300, wait: WAIT_SECONDS + 25, withdraw: 10, ping: 30 };
/** How long to go on trying before the question is known to be there, and past its deadline. */
const RETRY_SECONDS = 30;
const OUTPUT = { characters: 2_000_000, beyond: "keep end" } as const;

/** The wall clock may step, and the time for which this machine slept was no chance to try again. */
function awakeSeconds(): number {
  return performance.now() / 1000;
}

function jobFor(host: string, request: RelayRequest): Job {
  return plainJob({
    remote: { host, isPinned: true, reuseConnection: true, command: RELAY_COMMAND },
    argv: ["hail", "human", "relay"],
    input: JSON.stringify(request),
    secretVariables: [],
    timeoutSeconds: LIMIT_SECONDS[request.op],
  });
}

function withoutResponse(host: string, ending: Ending): RelayResponse {
  if (ending.kind === "not_started") {
    return { error: ending.error.message, isTemporary: ending.error.kind === "temporary" };
  }
  // The relay always responds, unless it was killed.
  if (ending.kind !== "exited" || ending.code > 128) {
    return { error: `the connection to ${host} broke.`, isTemporary: true };
  }
  const said = maskedExcerpt(ending.stderr, 200) || `exit code ${ending.code}`;
  const advice = "Put hail on its PATH or in ~/.local/bin, or pin the key to that command.";
  return { error: `${host} did not run "hail human relay" (${said}). ${advice}` };
}

/** The other side's advice would otherwise be followed here. */
function onHost(host: string, problem = ""): string {
  return `on ${host}: ${problem}\nAny command or file that this names is on ${host}, not here.`;
}

/** One request. Does not throw. */
export async function callRelay(
  host: string,
  request: RelayRequest,
  { runner }: Pick<Services, "runner">,
  signal: AbortSignal,
): Promise<RelayResponse> {
  const { ending, output } = await collectOutput(runner, jobFor(host, request), signal, OUTPUT)
    .catch((error) => ({
      ending: { kind: "exited", code: 1, stderr: messageOf(error) } as const,
      output: "",
    }));
  const line = output.split("\n").findLast((at) => at.includes(RESPONSE_MARK)) ?? "";
  const json = line.slice(line.indexOf(RESPONSE_MARK) + RESPONSE_MARK.length);
  const { data } = RelayResponse.safeParse(parseObject(json));
  if (!data) return withoutResponse(host, ending);
  const { error, outcome } = data;
  if (outcome?.status === "failed") {
    return { ...data, outcome: { ...outcome, reason: onHost(host, outcome.reason) } };
  }
  return error === undefined ? data : { ...data, error: onHost(host, error) };
}

/** The request that passes a question on, under a new ticket, and the id that the question then has on both sides. */
export function openingOf(
  request: QuestionRequest,
  { uploads, transports = [] }: Content & { readonly transports?: Readonly<RelayOpening["transports"]> },
  forChats: Content,
  thread: string,
): { id: string; opening: RelayOpening } {
  const { kind, allowsText, declineLabel, approveVia, timeoutSeconds, origin } = request;
  const exact = {
    title: request.title,
    body: request.body,
    choices: [...request.choices],
    files: uploads.map((upload, i) => upload === forChats.uploads[i] ? null : upload.bytes.toBase64()),
  };
  const opening: RelayOpening = {
    op: kind === "question" ? "ask" : "notify",
    ticket: randomHex(32),
    thread,
    title: forChats.title,
    body: forChats.body,
    choices: [...forChats.choices],
    bodyListsChoices: request.bodyListsChoices,
    allowsText,
    declineLabel,
    approveVia,
    timeoutSeconds,
    transports: [...transports],
    origin,
    files: forChats.uploads.map(({ path, bytes }) => ({ path, base64: bytes.toBase64() })),
    source: request.source,
    exact: hidesSomething(forChats, { ...request, uploads }) ? exact : undefined,
  };
  return { id: idOfTicket(opening.ticket), opening };
}

/** One question, passed on to the hail on another machine. */
export class Relay {
  readonly #id: string;
  readonly #withdrawal: RelayRequest;

  constructor(
    readonly host: string,
    readonly opening: RelayOpening,
    readonly services: Omit<Services, "config">,
  ) {
    this.#id = idOfTicket(opening.ticket);
    this.#withdrawal = { op: "withdraw", ticket: opening.ticket };
  }

  /** The outcome, or nothing if `signal` aborts first. Silence from the other side is a failure, never a timeout. */
  async #follow(signal: AbortSignal): Promise<QuestionOutcome | undefined> {
    const { ticket, timeoutSeconds } = this.opening;
    const warned = new Set<string>();
    let request: RelayRequest = this.opening;
    let giveUpAt = awakeSeconds() + RETRY_SECONDS;
    let deadline: number | undefined;
    for (let failures = 0; !signal.aborted;) {
      const response = await callRelay(this.host, request, this.services, signal);
      const { outcome, isDelivered, warnings = [], error, isTemporary, isAfk } = response;
      for (const warning of warnings) {
        if (!warned.has(warning)) this.services.warn(`on ${this.host}: ${warning}`);
      }
      warnings.forEach((warning) => warned.add(warning));
      if (outcome) return outcome;
      if (isAfk) throw new ChannelClosed("afk");
      if (error === undefined) {
        if (isDelivered) deadline ??= awakeSeconds() + (timeoutSeconds || Infinity);
        giveUpAt = Math.min(awakeSeconds() + STANDING_SECONDS, (deadline ?? Infinity) + RETRY_SECONDS);
        request = { op: "wait", ticket };
        failures = 0;
      } else if (signal.aborted) return undefined;
      else if (!isTemporary || awakeSeconds() > giveUpAt) return { status: "failed", reason: error };
      else await pause(backoffMs(failures++, 250, 10_000), signal);
    }
  }

  /** Has the question withdrawn on the other machine if this process is killed. */
  withdrawAtDeath(): Promise<void> {
    return this.services.runner.runAtDeath(this.#id, jobFor(this.host, this.#withdrawal));
  }

  /** Resolves once the question has ended in this journal too, or `signal` has aborted. */
  async pass(signal: AbortSignal): Promise<void> {
    const journal = this.services.journal();
    const over = new AbortController();
    const stop = AbortSignal.any([signal, over.signal]);
    // "hail human cancel" ends the question here first.
    const endedHere = until(() => {
      journal.unlessBusy(BRIEF_WAIT_MS, () => reapDecision(journal, this.#id));
      return readQuestion(journal, this.#id)?.outcome;
    }, stop);
    const [outcome, wasEnded] = await Promise.all(
      [this.#follow(stop), endedHere].map((wait) => wait.finally(() => over.abort())),
    );
    if (!outcome || wasEnded) return;
    keepExactAnswer(journal, this.#id, outcome);
    closeQuestion(journal, this.#id, outcome);
  }

  /** Withdraws the question there or, if it has ended, lets that side forget the exact answer. */
  async withdraw(signal = new AbortController().signal): Promise<void> {
    await callRelay(this.host, this.#withdrawal, this.services, signal);
    await this.services.runner.runAtDeath(this.#id, undefined);
  }
}

/** For the daemon: passes on a question or a notice that has no asker to do so. A later daemon can take it up. */
export async function passOnUnheld(
  { id, request }: Question,
  services: Omit<Services, "config">,
  signal: AbortSignal,
  onAfk?: () => void,
): Promise<void> {
  const journal = services.journal();
  const opening = exactRequest(journal, id)?.relayOpening as RelayOpening | undefined;
  if (!opening) return void closeQuestion(journal, id, { status: "canceled", reason: ASKER_GONE });
  const relay = new Relay(request.relayHost!, opening, services);
  await relay.pass(signal).catch((error) => {
    // Any other error is the journal's. The other side keeps the outcome for the next try.
    if (!(error instanceof ChannelClosed)) throw error;
    onAfk?.();
    closeQuestion(journal, id, { status: "failed", reason: error.message });
  });
  if (!signal.aborted) await relay.withdraw(signal);
}
