// Asks whoever sits at the client, by elicitation. The client then makes its call again, with the answer.

import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { HailError } from "../errors.ts";
import { isObject, valueAt } from "../text/json.ts";
import { randomHex } from "../text/random_hex.ts";
import { sha256 } from "../text/sha256.ts";
import type { Client, Form } from "./tool.ts";

const SECRET = randomHex(32);

/** Comes back with the answer, and shows that this server put that approval's form to the client. */
function stateOf(approval: string): string {
  return `${approval}.${sha256(`${approval}.${SECRET}`)}`;
}

export function formRequest({ approval, message }: Form): InputRequiredResult {
  const confirm = { type: "boolean", title: "Run exactly this, once", default: false } as const;
  const requestedSchema = { type: "object" as const, properties: { confirm }, required: ["confirm"] };
  return inputRequired({
    inputRequests: { confirm: inputRequired.elicit({ message, requestedSchema }) },
    requestState: stateOf(approval),
  });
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
  if (response.kind !== "elicit" || response.action === "cancel") return { approval };
  return { approval, isApproved: response.action === "accept" && response.content?.confirm === true };
}

/** Throws a refusal for an answer that was not asked for. */
export function clientOf(server: Server, context: ServerContext): Client {
  const capabilities = valueAt(context.mcpReq.envelope, CLIENT_CAPABILITIES_META_KEY) ??
    server.getClientCapabilities();
  const elicitation = valueAt(capabilities, "elicitation");
  // Before there were two kinds of elicitation, an empty table meant forms.
  const showsForms = isObject(elicitation) && ("form" in elicitation || !("url" in elicitation));
  return { showsForms, answer: answerIn(context) };
}
