# Lists this user's Codex processes that have a terminal and use $CODEX_HOME. Each is one line, with tabs between:
# its id, the ports that it listens on, whether it holds a conversation itself, its folder, its tmux session, its arguments.

home=$(cd -P "$CODEX_HOME" 2>/dev/null && pwd) || exit 0

if [ -d /proc/$$/fd ]; then
  open_files() { QUOTING_STYLE=literal ls -l "/proc/$1/fd"; }
  folder() { readlink "/proc/$1/cwd"; }
  variables() { tr '\0' '\n' <"/proc/$1/environ"; }
  ports() {
    sockets=" $(open_files "$1" | sed -n 's/.*socket:\[\([0-9]*\)\]$/\1/p' | tr '\n' ' ')"
    awk -v own="$sockets" '$4 == "0A" && index(own, " " $10 " ") { sub(/.*:/, "0x", $2); print $2 }' "/proc/$1/net/tcp"
  }
else
  # lsof writes each byte beyond ASCII as \xNN. macOS's printf turns those back.
  names() { printf '%b\n' "$(LC_ALL=C lsof -n -P -a -p "$@" -Fn | sed -n 's/^n//p')"; }
  open_files() { names "$1"; }
  folder() { names "$1" -d cwd; }
  variables() { ps eww -o command= -p "$1" | tr ' ' '\n'; }
  ports() { names "$1" -iTCP -sTCP:LISTEN | sed -n 's/.*://p'; }
fi

tmux_session() {
  socket=$(variables "$1" | sed -n 's/^TMUX=\(.*\),.*,.*/\1/p')
  pane=$(variables "$1" | sed -n 's/^TMUX_PANE=//p')
  [ -n "$socket" ] && [ -n "$pane" ] && tmux -u -S "$socket" display-message -p -t "$pane" '#S'
}

field() {
  printf '%s\t' "$("$@" </dev/null | tr '\t\n' '  ' | sed 's/ $//')"
}

ps -U "$(id -u)" -o pid= -o tty= -o comm= | while read -r pid tty program; do
  case $tty in \?* | -) continue ;; esac
  case ${program##*/} in codex*) ;; *) continue ;; esac
  case $(open_files "$pid") in
    *"$home/thread-writer-locks/"[!.]*) holds=yes ;;
    *"$home/"*) holds=no ;;
    *) continue ;;
  esac
  field echo "$pid"
  field ports "$pid"
  field echo "$holds"
  field folder "$pid"
  field tmux_session "$pid"
  field ps -ww -o args= -p "$pid"
  echo
done 2>/dev/null
