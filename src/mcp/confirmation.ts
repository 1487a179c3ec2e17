// Asks whoever sits at the client, by elicitation. A 2026 client makes its call again, with the answer. An older one
// is sent the form as a request, which may outlast the call: a person can read for longer than a client waits.

import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ElicitRequestFormParams,
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { HailError } from "../base/errors.ts";
import { isObject, type JsonObject, stringAt, valueAt } from "../base/text/json.ts";
import { sha256 } from "../base/text/sha256.ts";
import { randomHex } from "../base/text/short_ids.ts";
import { formMark } from "../decisions/approvals/form_mark.ts";
import { showsBoxes } from "./client_habits.ts";
import type { Client, Form } from "./tool.ts";

/** The approval's expiry ends the wait first. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;
const SECRET = randomHex(32);

/** Comes back with the answer, and shows that this server put that approval's form to the client. */
function stateOf(approval: string): string {
  return `${approval}.${sha256(`${approval}.${SECRET}`)}`;
}

const TITLE = "Run exactly this, once";
/** For a client without boxes. A stray Enter takes the first. */
const [UNDECIDED, YES, NO] = ["Decide later", "Yes, run it", "No"] as const;

function formOf({ approval, message }: Form, hasBox: boolean): ElicitRequestFormParams {
  // A client may show only the start of the message.
  const labels = { title: TITLE, description: `To read all of it: hail approvals ${approval}` };
  const confirm = hasBox
    ? { type: "boolean" as const, ...labels, default: false }
    : { type: "string" as const, ...labels, enum: [UNDECIDED, YES, NO], default: UNDECIDED };
  const requestedSchema = { type: "object" as const, properties: { confirm }, required: ["confirm"] };
  return { message, requestedSchema, _meta: formMark(approval) };
}

/** Enter accepts a form before its box is ticked, so that is neither a yes nor a no. */
function verdictOf({ action, content }: { action: string; content?: JsonObject }): boolean | undefined {
  const given = action === "accept" ? content?.confirm : undefined;
  if (action === "decline" || given === NO) return false;
  return given === true || given === YES || undefined;
}

function clientShowsBoxes(server: Server, { mcpReq }: ServerContext): boolean {
  return showsBoxes(
    stringAt(mcpReq.envelope, CLIENT_INFO_META_KEY, "name") ?? server.getClientVersion()?.name,
  );
}

export function formRequest(form: Form, server: Server, context: ServerContext): InputRequiredResult {
  const confirm = inputRequired.elicit(formOf(form, clientShowsBoxes(server, context)));
  return inputRequired({ inputRequests: { confirm }, requestState: stateOf(form.approval) });
}

function answerIn({ mcpReq }: ServerContext): Client["answer"] {
  const state = mcpReq.requestState<string>();
  if (state === undefined) return undefined;
  const [approval = ""] = state.split(".");
  if (state !== stateOf(approval)) {
    throw new HailError(
      "refused",
      "this answer is to no form of this server, so nothing ran. Call again without it.",
    );
  }
  const response = inputResponse(mcpReq.inputResponses, "confirm");
  return { approval, isApproved: response.kind === "elicit" ? verdictOf(response) : undefined };
}

/** Throws a refusal for an answer that was not asked for. */
export function clientOf(server: Server, context: ServerContext): Client {
  const inRequest = valueAt(context.mcpReq.envelope, CLIENT_CAPABILITIES_META_KEY);
  const elicitation = valueAt(inRequest ?? server.getClientCapabilities(), "elicitation");
  // Before there were two kinds of elicitation, an empty table meant forms.
  const showsForms = isObject(elicitation) && ("form" in elicitation || !("url" in elicitation));
  const showForm: Client["showForm"] = (form, signal) =>
    server.request(
      { method: "elicitation/create", params: formOf(form, clientShowsBoxes(server, context)) },
      { signal, timeout: LONGEST_WAIT_MS, relatedRequestId: context.mcpReq.id },
    ).then(verdictOf, () => undefined);
  return inRequest ? { showsForms, answer: answerIn(context) } : { showsForms, showForm };
}
