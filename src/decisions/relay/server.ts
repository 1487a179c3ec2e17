import { orAfter } from "../../base/async.ts";
import { asHailError, HailError } from "../../base/errors.ts";
import { parseJson } from "../../base/text/json.ts";
import type { HumanServices } from "../../core/services.ts";
import type { QuestionRequest } from "../../store/question_request.ts";
import { extendQuestion, type Question, readQuestion } from "../../store/questions.ts";
import { ASKER_GONE } from "../../store/settle.ts";
import { addressesFor } from "../addresses.ts";
import { uploadOf } from "../attachments.ts";
import { ChannelClosed, checkChannel } from "../channel.ts";
import { maskContent } from "../masked_content.ts";
import { createQuestion, releaseQuestion, requestOf, senderFor } from "../open_question.ts";
import { exactOutcome } from "../question_files.ts";
import { checkRequest } from "../request.ts";
import { transportsFor } from "../transports.ts";
import { waitForAnswer } from "../wait_for_answer.ts";
import {
  idOfTicket,
  type RelayOpening,
  RelayRequest,
  type RelayResponse,
  STANDING_SECONDS,
  WAIT_SECONDS,
} from "./protocol.ts";

type Ways = QuestionRequest["approveVia"];

/** An approval can be given only in a way that both machines allow. */
function waysOfBoth(asked: Ways, { settings }: HumanServices): Ways {
  return asked?.filter((way) => settings.approveVia.includes(way));
}

async function create(id: string, given: RelayOpening, services: HumanServices): Promise<void> {
  const { timeoutSeconds, origin, thread, exact } = given;
  const kind = given.op === "ask" ? "question" : "notice";
  const maskedUploads = given.files.map(({ path, base64 }) => uploadOf(path, Uint8Array.fromBase64(base64)));
  const uploads = maskedUploads.map((upload, i) =>
    exact?.files[i] ? uploadOf(upload.path, Uint8Array.fromBase64(exact.files[i])) : upload
  );
  // The asker's own machine has chosen the messenger, so only afk counts here.
  await checkChannel("messenger", services);
  const approveVia = waysOfBoth(given.approveVia, services);
  const transports = transportsFor({ kind, approveVia }, given.transports, services);
  const checked = requestOf({ ...given, ...exact, kind, approveVia, uploads }, timeoutSeconds, origin);
  const request = { ...checked, transports, addresses: addressesFor(transports, services) };
  // This machine has secrets of its own, and an older asker masks nothing.
  const forChats = maskContent({ ...given, uploads: maskedUploads });
  checkRequest({ ...request, ...forChats });
  const asker = { thread, hop: 0, sender: senderFor(origin.agent) };
  createQuestion(services.journal(), { id, request, uploads, forChats, asker, seconds: STANDING_SECONDS });
}

async function respondTo(
  request: RelayRequest,
  services: HumanServices,
  signal: AbortSignal,
): Promise<RelayResponse> {
  if (services.settings.host) {
    throw new HailError("config", "it passes questions on itself. Name the machine that has the bot.");
  }
  if (request.op === "ping") {
    transportsFor({ kind: "question", approveVia: waysOfBoth(request.approveVia, services) }, [], services);
    return {};
  }
  const journal = services.journal();
  const id = idOfTicket(request.ticket);
  const isKnown = readQuestion(journal, id) !== undefined;
  if (request.op === "withdraw") {
    if (isKnown) releaseQuestion(journal, id, ASKER_GONE);
    return {};
  }
  // The same request may come twice, if the connection broke.
  if (!isKnown && "title" in request) await create(id, request, services);
  else if (!isKnown) throw new HailError("not_found", `it has no question ${id}.`);

  extendQuestion(journal, id, STANDING_SECONDS);
  const isNews = ({ delivered }: Question): boolean => request.op !== "wait" && delivered !== undefined;
  const { outcome, delivered } = await waitForAnswer(id, services, orAfter(signal, WAIT_SECONDS), isNews);
  return { isDelivered: delivered !== undefined, outcome: outcome && exactOutcome(journal, id, outcome) };
}

/** Serves one request from another machine's hail. Does not throw. */
export async function relay(
  input: string,
  open: () => Promise<HumanServices>,
  signal: AbortSignal,
): Promise<RelayResponse> {
  const warnings: string[] = [];
  try {
    const { value, problem = "is not a JSON object" } = parseJson(input);
    const { data, error } = RelayRequest.safeParse(value);
    if (!data) {
      const fault = error.issues[0]?.path.join(".") || `it ${problem}`;
      throw new HailError(
        "usage",
        `the relay cannot read the request (${fault}). Run the same hail on both sides.`,
      );
    }
    const services = { ...await open(), warn: (message: string) => void warnings.push(message) };
    return { ...await respondTo(data, services, signal), warnings };
  } catch (thrown) {
    const { message, kind } = asHailError(thrown);
    return { error: message, isTemporary: kind === "temporary", isAfk: thrown instanceof ChannelClosed };
  }
}
