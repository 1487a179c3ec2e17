import { listAt, stringAt, valueAt } from "../../base/text/json.ts";
import { findText, JsonDocumentReader } from "./json_document.ts";
import { piUsage } from "./pi.ts";
import { failedReading } from "./reader.ts";

/** The visible text is filled in on failures too, so the status is looked at first. */
export function openClawReader(): JsonDocumentReader {
  return new JsonDocumentReader("OpenClaw result", (object) => {
    const result = valueAt(object, "result") ?? object;
    const payloads = listAt(result, "payloads");
    const payloadText = payloads.map((payload) => stringAt(payload, "text")).filter(Boolean).join("\n\n");
    const visible = findText(object, "finalAssistantVisibleText") ?? stringAt(object, "final");
    if (visible === undefined && valueAt(result, "payloads") === undefined && object.ok !== false) {
      return undefined;
    }

    const meta = valueAt(result, "meta", "agentMeta");
    const trace = { conversationId: stringAt(meta, "sessionId"), usage: piUsage(valueAt(meta, "usage")) };
    const hasFailed = object.ok === false || (object.status ?? "ok") !== "ok" ||
      payloads.some((payload) => valueAt(payload, "isError") === true);
    if (!hasFailed) return { reading: { text: visible || payloadText }, trace };
    const reason = stringAt(object, "error", "message") ?? stringAt(result, "meta", "error", "message") ??
      payloadText;
    const partial = object.status === "timeout" ? visible : undefined;
    return { reading: failedReading(partial, reason), trace };
  });
}
