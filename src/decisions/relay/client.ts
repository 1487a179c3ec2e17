import { pause, until } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { parseObject } from "../../base/text/json.ts";
import { maskedExcerpt } from "../../base/text/mask_secrets.ts";
import { randomHex } from "../../base/text/short_ids.ts";
import type { Transport } from "../../config/human.ts";
import { collectOutput } from "../../runner/collect_output.ts";
import type { Ending, Job } from "../../runner/job.ts";
import { plainJob } from "../../runner/plain_job.ts";
import type { Upload } from "../attachments.ts";
import { ChannelClosed } from "../channel.ts";
import { type Content, hidesSomething } from "../masked_content.ts";
import type { Outcome } from "../question_outcome.ts";
import { type Asker, closeQuestion, closeStaleQuestions, readQuestion } from "../questions.ts";
import type { QuestionRequest } from "../request.ts";
import type { HumanServices } from "../services.ts";
import {
  idOfTicket,
  LEASE_SECONDS,
  type RelayRequest,
  RelayResponse,
  RESPONSE_MARK,
  WAIT_SECONDS,
} from "./protocol.ts";

/** Any login shell can read it. A pinned key runs its own command instead. */
const RELAY_COMMAND = "exec /bin/sh -c 'PATH=$PATH:$HOME/.local/bin exec hail human relay'";
const LIMIT_SECONDS = { ask: 300, notify: 300, wait: WAIT_SECONDS + 25, withdraw: 10, ping: 30 };
/** How long to go on trying before the question is known to be there, and past its deadline. */
const PATIENCE_SECONDS = 30;
const OUTPUT = { characters: 2_000_000, beyond: "keep end" } as const;

/** The wall clock may step, and the time for which this machine slept was no chance to try again. */
function awakeSeconds(): number {
  return performance.now() / 1000;
}

interface Extras {
  readonly uploads: readonly Upload[];
  readonly forChats: Content;
  readonly transports?: readonly (Transport | "all")[];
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

function silence(host: string, ending: Ending): RelayResponse {
  if (ending.kind === "not_started") {
    return { error: ending.error.message, isTemporary: ending.error.kind === "temporary" };
  }
  // The relay always responds, unless it was killed.
  if (ending.kind !== "exited" || ending.code > 128) {
    return { error: `the connection to ${host} broke.`, isTemporary: true };
  }
  const said = maskedExcerpt(ending.stderr, 200) || `exit code ${ending.code}`;
  return {
    error:
      `${host} did not run "hail human relay" (${said}). Put hail on its PATH or in ~/.local/bin, or pin the key to that command.`,
  };
}

/** The other side's advice would otherwise be followed here. */
function onHost(host: string, problem = ""): string {
  return `on ${host}: ${problem}${
    /hail human setup/.test(problem) ? `\nRun "hail human setup" on ${host}, not here.` : ""
  }`;
}

/** One request. Does not throw. */
export async function callRelay(
  host: string,
  request: RelayRequest,
  { runner }: HumanServices,
  signal: AbortSignal,
): Promise<RelayResponse> {
  const { ending, output } = await collectOutput(runner, jobFor(host, request), signal, OUTPUT)
    .catch((error) => ({
      ending: { kind: "exited", code: 1, stderr: messageOf(error) } as const,
      output: "",
    }));
  const line = output.split("\n").findLast((at) => at.includes(RESPONSE_MARK)) ?? "";
  const { data } = RelayResponse.safeParse(
    parseObject(line.slice(line.indexOf(RESPONSE_MARK) + RESPONSE_MARK.length)),
  );
  if (!data) return silence(host, ending);
  const { error, outcome } = data;
  if (outcome?.status === "failed") {
    return { ...data, outcome: { ...outcome, reason: onHost(host, outcome.reason) } };
  }
  return error === undefined ? data : { ...data, error: onHost(host, error) };
}

/** One question, passed on to the hail on another machine. */
export class Relay {
  readonly ticket = randomHex(32);
  readonly id = idOfTicket(this.ticket);

  constructor(readonly host: string, readonly services: HumanServices) {}

  #opening(
    request: QuestionRequest,
    { uploads, forChats, transports = [] }: Extras,
    { thread }: Asker,
  ): RelayRequest {
    const { kind, allowsText, approveVia, timeoutSeconds, origin } = request;
    const { title, body, choices } = forChats;
    const exact = {
      title: request.title,
      body: request.body,
      choices: [...request.choices],
      files: uploads.map((upload, i) => upload === forChats.uploads[i] ? null : upload.bytes.toBase64()),
    };
    return {
      ...{ ticket: this.ticket, thread, title, body, allowsText, approveVia, timeoutSeconds, origin },
      op: kind === "question" ? "ask" : "notify",
      choices: [...choices],
      declineLabel: request.declineLabel,
      transports: [...transports],
      files: forChats.uploads.map(({ path, bytes }) => ({ path, base64: bytes.toBase64() })),
      exact: hidesSomething(forChats, { ...request, uploads }) ? exact : undefined,
    };
  }

  /** The outcome, or nothing if `signal` aborts first. Silence from the other side is a failure, never a timeout. */
  async #follow(
    opening: RelayRequest,
    timeoutSeconds: number,
    signal: AbortSignal,
  ): Promise<Outcome | undefined> {
    const warned = new Set<string>();
    let request = opening;
    let giveUpAt = awakeSeconds() + PATIENCE_SECONDS;
    let deadline: number | undefined;
    for (let failures = 0; !signal.aborted;) {
      const { outcome, isDelivered, warnings = [], error, isTemporary, isAfk } = await callRelay(
        this.host,
        request,
        this.services,
        signal,
      );
      for (const warning of warnings.filter((at) => !warned.has(at))) {
        this.services.warn(`on ${this.host}: ${warning}`);
      }
      warnings.forEach((warning) => warned.add(warning));
      if (outcome) return outcome;
      if (isAfk) throw new ChannelClosed("afk");
      if (error === undefined) {
        if (isDelivered) deadline ??= awakeSeconds() + (timeoutSeconds || Infinity);
        giveUpAt = Math.min(awakeSeconds() + LEASE_SECONDS, (deadline ?? Infinity) + PATIENCE_SECONDS);
        request = { op: "wait", ticket: this.ticket };
        failures = 0;
      } else if (signal.aborted) return undefined;
      else if (!isTemporary || awakeSeconds() > giveUpAt) return { status: "failed", reason: error };
      else await pause(Math.min(250 * 2 ** failures++, 10_000), signal);
    }
  }

  /** Resolves once the question has ended in this journal too, or `signal` has aborted. */
  async pass(request: QuestionRequest, extras: Extras, asker: Asker, signal: AbortSignal): Promise<void> {
    const journal = this.services.journal();
    await this.services.runner.runAtDeath(
      this.id,
      jobFor(this.host, { op: "withdraw", ticket: this.ticket }),
    );
    const over = new AbortController();
    const stop = AbortSignal.any([signal, over.signal]);
    // "hail human cancel" ends it here first.
    const cancelled = until(() => {
      closeStaleQuestions(journal, this.id);
      return readQuestion(journal, this.id)?.outcome;
    }, stop).finally(() => over.abort());
    const outcome = await this.#follow(this.#opening(request, extras, asker), request.timeoutSeconds, stop)
      .finally(() => over.abort());
    await cancelled;
    if (outcome) closeQuestion(journal, this.id, outcome);
  }

  /** Withdraws it there or, if it has ended, lets that side forget the exact answer. */
  async withdraw(): Promise<void> {
    await callRelay(
      this.host,
      { op: "withdraw", ticket: this.ticket },
      this.services,
      new AbortController().signal,
    );
    await this.services.runner.runAtDeath(this.id, undefined);
  }
}
