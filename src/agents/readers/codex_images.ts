// Codex puts a note in the place of an image that it cannot decode, or that its model does not take, and goes on.

import { type JsonObject, listAt, stringAt, valueAt } from "../../base/text/json.ts";
import type { CodexRpc } from "./codex_rpc.ts";
import type { OpenThread } from "./codex_thread.ts";

const NOTE = "image content omitted";
export const SAVE_AGAIN = "Save that again, as a PNG or JPEG";

/** Codex gives images to a model that it does not list. */
export async function isBlind(rpc: CodexRpc, model: string | undefined): Promise<boolean> {
  const listed = await rpc.request("model/list", { includeHidden: true }).catch(() => undefined);
  const entry = listAt(listed, "data").find((at) => stringAt(at, "model") === model);
  const inputs = listAt(entry, "inputModalities");
  return inputs.length > 0 && !inputs.includes("image");
}

/** Whether the notification shows the message with such a note. Only a new conversation has these. */
export function showsOmittedImage({ method, params }: JsonObject): boolean {
  return method === "rawResponseItem/completed" && valueAt(params, "item", "role") === "user" &&
    listAt(params, "item", "content").some((part) => stringAt(part, "text")?.startsWith(NOTE));
}

/** The same for a resumed conversation, by its record of these turns. */
export async function recordShowsOmittedImage(
  rpc: CodexRpc,
  { path }: OpenThread,
  turnIds: readonly unknown[],
): Promise<boolean> {
  if (path === undefined) return false;
  const search = {
    command: ["grep", "-aqE", `"role":"user".*"text":"${NOTE}.*"(${turnIds.join("|")})"`, path],
    sandboxPolicy: { type: "dangerFullAccess" },
    timeoutMs: 3000,
  };
  return valueAt(await rpc.request("command/exec", search).catch(() => undefined), "exitCode") === 0;
}
