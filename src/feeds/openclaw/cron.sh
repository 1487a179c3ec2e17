# Asks OpenClaw's gateway for its jobs and runs, and ends each answer with a NUL. It starts no turn.
#   PROGRAM AGENT jobs
#   PROGRAM AGENT inbox FILTER PAGES    FILTER is members of a JSON object.
#   PROGRAM AGENT read FILTER PAGES

openclaw=$1
case $openclaw in \~/*) openclaw=$HOME/${openclaw#??} ;; esac
command -v "$openclaw" >/dev/null || exit 127

ask() {
  answer=$("$openclaw" "$@" --json --timeout 50000)
  code=$?
  printf '%s\0' "$answer"
  [ "$code" = 0 ] || exit "$code"
}

# `cron list` turns its pages itself.
[ "$3" = read ] || ask cron list --all --agent "$2"
[ "$3" != jobs ] || exit 0

# `cron runs` takes one job, and OpenClaw needs seconds to start. The gateway's method behind it takes all.
offset=0 pages=$5
while [ -n "$offset" ] && [ $((pages -= 1)) -ge 0 ]; do
  ask gateway call cron.runs --params "{$4,\"limit\":200,\"offset\":$offset}"
  offset=$(printf '%s\n' "$answer" | sed -n 's/^  "nextOffset": \([0-9][0-9]*\).*/\1/p')
done
