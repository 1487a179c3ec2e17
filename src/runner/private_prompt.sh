# Starts a program that takes its prompt only as an argument, and keeps the prompt off the process list if it can.
# The prompt waits on descriptor 7, and $HAIL_PROMPT_MARK stands for it in "$@", which is the command.
# A Python program is handed it inside its own process. Wrappers are followed until they get to one.
# Needs `refuse`. $HAIL_PROMPT_STARTER is this script, and $HAIL_PROMPT_PYTHON is private_prompt.py.

# shellcheck disable=SC2016
resume='exec /bin/sh -c "${HAIL_PROMPT_STARTER:?}" hail'

# start_python PYTHON ARGUMENT...    Returns if the arguments name neither a script nor a module.
start_python() {
  python=$1 flags=
  shift
  while :; do
    case $1 in -[BEIOPsSu] | -[BEIOPsSu][BEIOPsSu]) flags="$flags $1" && shift ;; *) break ;; esac
  done
  [ "$1" = -m ] || [ -f "$1" ] || return 0
  # shellcheck disable=SC2086
  exec "$python" $flags -c "$HAIL_PROMPT_PYTHON" "$@"
}

# Prints shell script $1 with this script in front of the command that it ends in. Fails unless the wrapper does
# nothing with its arguments but pass them on there.
redirected_wrapper() {
  awk -v resume="$resume" '
    # What pip and uv write where the path of Python does not fit the first line.
    NR == 2 && sub(/^\047\047\047exec\047/, resume) { print; isLauncher = 1; exit }
    /^[ \t]*(#|$)/ { text = text $0 "\n"; next }
    { code = code last "\n"; last = $0; before = text; text = text $0 "\n" }
    END {
      if (isLauncher) exit
      if (!sub(/ "\$@"[ \t]*$/, "", last) || last !~ /^[ \t]*([A-Za-z_0-9]+=[^ \t]* +)*exec +[^- ]/) exit 1
      if (last ~ /[;&|<>]/ || (code last) ~ /\$[{]?[@*#1-9]|getopts|7[<>]|for +[A-Za-z_]+ *(;|do|\n)/) exit 1
      match(last, /(^|[ \t])exec /)
      print before substr(last, 1, RSTART - 1) " " resume substr(last, RSTART + RLENGTH - 1) " \"$@\""
    }' "$1"
}

# start_wrapper FILE ARGUMENT...    Returns if it is not a plain wrapper.
start_wrapper() {
  wrapper=$(redirected_wrapper "$1") || return 0
  # shellcheck disable=SC2086
  exec $interpreter -c "$wrapper" "$@"
}

# Returns if the command does not lead to Python.
start_privately() {
  case ${1##*/} in
    python | python[0-9]*) start_python "$@" ;;
    env)
      shift
      while case $1 in -*) return ;; *=*) export "${1?}" ;; *) false ;; esac do shift; done
      start_privately "$@"
      ;;
    pyenv | asdf)
      if [ "$2" = exec ] && file=$("$1" which "$3" 7<&-); then shift 3 && start_privately "$file" "$@"; fi
      ;;
    *)
      file=$(command -v "$1") && [ -x "$file" ] && [ "$(dd if="$file" bs=2 count=1 2>/dev/null)" = '#!' ] || return 0
      IFS= read -r interpreter <"$file"
      interpreter=${interpreter#??}
      shift
      # shellcheck disable=SC2086
      case $interpreter in
        *python*) start_privately $interpreter "$file" "$@" ;;
        *[/\ ]sh | *[/\ ][bd]ash | *[/\ ]sh\ -[eu]* | *[/\ ]bash\ -[eu]*) start_wrapper "$file" "$@" ;;
      esac
      ;;
  esac
}

start_privately "$@"
[ -z "$HAIL_PROMPT_REFUSAL" ] || refuse "$HAIL_PROMPT_REFUSAL"
# The dot keeps the line breaks at the end.
prompt=$(cat <&7 && echo .) || refuse "hail cannot read the prompt."
for word; do
  shift
  filled=
  while case $word in *"$HAIL_PROMPT_MARK"*) ;; *) false ;; esac do
    filled=$filled${word%%"$HAIL_PROMPT_MARK"*}${prompt%.} word=${word#*"$HAIL_PROMPT_MARK"}
  done
  set -- "$@" "$filled$word"
done
unset HAIL_PROMPT_MARK HAIL_PROMPT_REFUSAL HAIL_PROMPT_STARTER HAIL_PROMPT_PYTHON HAIL_PROMPT_PRELUDE
exec "$@" 7<&-
