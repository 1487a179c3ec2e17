import type { Machine } from "./machine.ts";

/** Lines of sh that set `$prompt` as Claude Code would get it: from one line of JSON, or from all of stdin. */
export const READ_PROMPT = String.raw`case " $* " in
  *" --input-format stream-json "*)
    IFS= read -r line
    case $line in '{"type":"user",'*'"message":{"role":"user","content":"'*'"}}') ;;
      *) echo "Error parsing streaming input line" >&2; exit 1 ;;
    esac
    escaped=$(printf %s "$line" | /bin/sed 's/^{[^{]*{"role":"user","content":"//; s/"}}$//; s/\\\\/\\0134/g; s/\\"/"/g')
    prompt=$(printf %b "$escaped") ;;
  *) prompt=$(cat) ;;
esac`;

/**
 * The body of a script that speaks Claude Code's events. Each call costs `cents` and takes 100 tokens in and 10
 * out, and a session's cost is a running total. It appends its session's id to `sessions`, and keeps its prompt.
 * Like Claude Code, it stays until its input ends.
 */
export function fakeClaude({ cents = 25, before = ":" } = {}) {
  return `id=s$$
for word; do [ "$last" != --resume ] || id=$word; last=$word; done
if [ "$id" != s$$ ] && [ ! -e "$HOME/$id.turns" ]; then echo "No conversation found with session ID: $id" >&2; exit 1; fi
${READ_PROMPT}
printf %s "$prompt" >"$HOME/prompt"
echo "$id" >>"$HOME/sessions"
echo '{"type":"system","subtype":"init","session_id":"'$id'"}'
{ ${before}
} </dev/null
echo >>"$HOME/$id.turns"
cost=$(($(wc -l <"$HOME/$id.turns") * ${cents}))e-2
echo '{"type":"result","result":"Reply '$(wc -l <"$HOME/sessions")'","total_cost_usd":'$cost',"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":10}}'
cat >/dev/null`;
}

/** The history that the fake's last prompt held. */
export function historySent(machine: Machine) {
  return machine.read("prompt").split("\n").filter((line) => /^\[(?!hail\])/.test(line));
}
