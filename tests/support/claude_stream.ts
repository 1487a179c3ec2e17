// The lines of Claude Code's event stream, for scripted agents that use tools.

import { gate, type Machine } from "./machine.ts";

const line = (event: object) => `${JSON.stringify(event)}\n`;
const message = (type: string, block: object) => line({ type, message: { content: [block] } });

export const claudeSays = (text: string) => message("assistant", { type: "text", text });
export const claudeStarts = (id: string, name: string, input: object) =>
  message("assistant", { type: "tool_use", id, name, input });
export const claudeGets = (id: string, content: string, is_error = false) =>
  message("user", { type: "tool_result", tool_use_id: id, content, is_error });
export const claudeUses = (id: string, command: string, content: string) =>
  claudeStarts(id, "Bash", { command }) + claudeGets(id, content);
export const claudeEnds = (result: string) => claudeSays(result) + line({ type: "result", result });

/** The body of an agent that prints the first part at once, and each further one when the test writes `go1`, `go2`... */
export function inParts(machine: Machine, parts: string[]) {
  parts.forEach((part, i) => machine.write(`part${i}`, part));
  return parts.map((_, i) => `${i > 0 ? gate(`go${i}`) : ":"}; cat "$HOME/part${i}"`).join("; ");
}

/** An agent's body that edits a file in its home, runs tests until `go1`, sees them fail, and answers at `go2`. */
export function fixesTheCart(machine: Machine, reply = "One test still fails.") {
  return inParts(machine, [
    claudeSays("Looking.") + claudeStarts("a", "Edit", { file_path: machine.path("src/cart.ts") }) +
    claudeGets("a", "Edited.") + claudeStarts("b", "Bash", { command: "npm test" }),
    claudeGets("b", "1 failed", true),
    claudeEnds(reply),
  ]);
}
