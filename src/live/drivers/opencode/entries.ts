import {
  EARLY_STOPS,
  EDITING_TOOLS,
  errorWords,
  toolDeniedByOpenCode,
} from "../../../agents/readers/opencode.ts";
import { toolLabel } from "../../../agents/readers/event_format.ts";
import { type Event, TURN_STOPPED } from "../../../base/event.ts";
import { counted } from "../../../base/text/amounts.ts";
import { duration } from "../../../base/text/times.ts";
import { countAt, listAt, parseObject, stringAt, valueAt } from "../../../base/text/json.ts";

function promptEvent(entry: unknown, text: string): Event {
  const request = stringAt(entry, "request");
  const joinsTurn = valueAt(entry, "joinsTurn") === true;
  return { kind: "prompt", text, ...(request && { request }), ...(joinsTurn && { joinsTurn }) };
}

function toolEvents(entry: unknown): Event[] {
  const [id = "", tool = "tool", status, input = "{}", output = ""] = [
    "id",
    "tool",
    "status",
    "input",
    "output",
  ]
    .map((key) => stringAt(entry, key));
  if (status === "running") return [{ kind: "tool_start", id, tool, text: input }];
  const isOk = status === "completed" && tool !== "invalid";
  const edited = EDITING_TOOLS.includes(tool) ? [stringAt(parseObject(input), "filePath")] : [];
  const files = !isOk ? [] : tool === "apply_patch" ? listAt(entry, "files") : edited;
  const denied = toolDeniedByOpenCode(tool, isOk, output);
  return [
    // Ahead of the end, or the step would first show as failed.
    ...(denied === undefined ? [] : [{ kind: "denial", text: toolLabel(denied), id } as const]),
    { kind: "tool_end", id, tool, isOk, text: output },
    ...files.flatMap((text): Event[] => typeof text === "string" ? [{ kind: "file", text }] : []),
  ];
}

function endingOf(entry: unknown, text: string): Event {
  const [error, finish] = [valueAt(entry, "error"), valueAt(entry, "finish")];
  if (!error && finish === "stop") return { kind: "ending", text, isOk: true };
  const early = EARLY_STOPS.get(finish)?.remark;
  const reason = stringAt(error, "name") === "MessageAbortedError"
    ? TURN_STOPPED
    : errorWords(error) || (early ? `OpenCode ${early}.` : "The turn ended without an answer.");
  return { kind: "ending", text: reason, isOk: false };
}

function retryEvent(entry: unknown, reason: string): Event {
  const seconds = countAt(entry, "seconds");
  const when = seconds ? ` in ${duration(seconds)}` : "";
  return { kind: "notice", text: `The model failed, and OpenCode tries again${when}: ${reason}` };
}

/** The events of one of the plugin's entries. An unknown one, from a newer plugin, has none. */
export function eventsOfEntry(entry: unknown): Event[] {
  const [type, text = ""] = [stringAt(entry, "type"), stringAt(entry, "text")];
  if (type === "prompt") return [promptEvent(entry, text)];
  if (type === "text") return [{ kind: "text", text }];
  if (type === "tool") return toolEvents(entry);
  if (type === "retry") return [retryEvent(entry, text)];
  if (type === "end") return [endingOf(entry, text)];
  if (type !== "gap") return [];
  const count = countAt(entry, "count");
  return [{ kind: "notice", text: `Left out: ${count ? counted(count, "message") : "earlier messages"}.` }];
}
