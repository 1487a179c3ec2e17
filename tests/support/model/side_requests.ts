/** Hermes asks these of any local endpoint, some without a key, to spot LM Studio, Ollama, llama.cpp or vLLM. */
const HERMES_PROBES = new Set([
  "GET /api/v1/models",
  "GET /api/tags",
  "GET /v1/props",
  "GET /props",
  "GET /version",
  "GET /v1/models",
  "GET /models",
]);

const HERMES_REVIEW_PROMPT = "You are a security reviewer";

/** Whether a real agent is known to try this route and to carry on after a 404. */
export function isProbe(route: string): boolean {
  // Gemini CLI would have the tokens of an image counted, and otherwise estimates them.
  return HERMES_PROBES.has(route) || route.endsWith(":countTokens");
}

/** OpenCode has the model name each new session. */
export function isTitleRequest(body: string): boolean {
  return body.includes("You are a title generator");
}

/** Answers a model call that an agent makes outside the conversation. Returns nothing for any other call. */
export function answerSideRequest(route: string, body: string): Response | undefined {
  // Without --yolo, Hermes has the model review each risky shell command.
  if (route !== "POST /v1/chat/completions" || !body.includes(`"content":"${HERMES_REVIEW_PROMPT}`)) return;
  return Response.json({
    id: `chatcmpl-${crypto.randomUUID()}`,
    object: "chat.completion",
    created: 0,
    model: "scripted-model",
    choices: [{ index: 0, message: { role: "assistant", content: "DENY" }, finish_reason: "stop" }],
  });
}
