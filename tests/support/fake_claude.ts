import type { Machine } from "./machine.ts";

/**
 * The body of a script that speaks Claude Code's events. Each call costs `cents` and takes 100 tokens in and 10
 * out, and a session's cost is a running total. It appends its session's id to `sessions`, and keeps its prompt.
 */
export function fakeClaude({ cents = 25, before = ":" } = {}) {
  return `id=s$$
for word; do [ "$last" != --resume ] || id=$word; last=$word; done
if [ "$id" != s$$ ] && [ ! -e "$HOME/$id.turns" ]; then echo "No conversation found with session ID: $id" >&2; exit 1; fi
prompt=$(cat)
printf %s "$prompt" >"$HOME/prompt"
echo "$id" >>"$HOME/sessions"
echo '{"type":"system","subtype":"init","session_id":"'$id'"}'
${before}
echo >>"$HOME/$id.turns"
cost=$(($(wc -l <"$HOME/$id.turns") * ${cents}))e-2
echo '{"type":"result","result":"Reply '$(wc -l <"$HOME/sessions")'","total_cost_usd":'$cost',"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":10}}'`;
}

/** The history that the fake's last prompt held. */
export function historySent(machine: Machine) {
  return machine.read("prompt").split("\n").filter((line) => /^\[(?!hail\])/.test(line));
}
