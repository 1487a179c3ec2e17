/** The body of a script that speaks for Codex's app server, and says "Done." It keeps its `turn/start` in `prompt`. */
export const FAKE_CODEX = `[ "$1" = app-server ] || exit 2
next() { read -r line; case $line in *'"method":"'$1'"'*) ;; *) echo "expected $1" >&2; exit 2 ;; esac; }
next initialize
echo '{"id":1,"result":{"userAgent":"hail/0.177.3","codexHome":"/codex"}}'
next initialized
next thread/start
echo '{"id":2,"result":{"thread":{"id":"t"}}}'
head -n 1 >"$HOME/prompt"
grep -q '"method":"turn/start"' "$HOME/prompt" || exit 2
echo '{"id":3,"result":{"turn":{"id":"1"}}}'
echo '{"method":"item/completed","params":{"item":{"type":"agentMessage","id":"m","text":"Done."},"threadId":"t"}}'
echo '{"method":"turn/completed","params":{"threadId":"t","turn":{"id":"1","status":"completed"}}}'
cat >/dev/null`;
