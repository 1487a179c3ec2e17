# The watchdog's shell. It needs family.sh, and reads hail's messages as its script. Each message is an empty line,
# and then one that defines `each_order ACTION`, which runs: ACTION SLOT COMMAND ROOT SECONDS_LEFT STOP_FILE.
# $groups_SLOT holds what note_groups has found for ROOT. The shell answers in lines of "EVENT SLOT DETAIL".
# shellcheck disable=SC2154

carry_out() {
  eval "groups=\$groups_$1"
  eval "$2" >/dev/null &
}

note() {
  case $2 in end_family*) [ -n "$3" ] || return 0 ;; *) return 0 ;; esac
  eval "groups=\$groups_$1"
  note_groups "$3" "$limit"
  [ "$groups" = "$noted" ] || echo "groups $1 $groups"
  eval "groups_$1=\$groups"
}

# A slow ps must not hold up hail's next message.
note_all() {
  limit=3
  if can_walk; then each_order note; else each_order note & fi
}

# A child that has exited stays listed until hail collects it.
has_exited() {
  read -r state <"/proc/$1/stat" || state=") $(within 1 ps -o stat= -p "$1")"
  case ${state##*) } in Z*) return 0 ;; *) return 1 ;; esac
}

# Keeps a job's deadline and stop while hail is silent. hail is woken first, since it alone can read an answer that
# is waiting, or know that the clock stood still. Its next message ends this. Without one, the job is ended here.
enforce() {
  slot=$1 order=$2
  trap 'trap "" URG; carry_out "$slot" "$order"; exit' URG
  left=$(($4 - waited)) limit=1
  while [ $left -gt 0 ] && [ ! -e "$5" ]; do
    sleep 1 &
    second=$!
    note "$@"
    wait $second
    left=$((left - 1))
  done
  kill -CONT "$PPID"
  sleep 3 &
  wait $!
  has_exited "$3" || echo "enforced $1"
  carry_out "$1" "$2"
}

start_enforcing() {
  [ -n "$4" ] || return 0
  enforce "$@" &
  enforcers="$enforcers $!"
  eval "enforcer_$1=$!"
}

# shellcheck disable=SC2086
stop_enforcing() {
  [ -z "$enforcers" ] || { kill -KILL $enforcers; wait $enforcers; }
  enforcers=
}

# Takes the empty line of hail's next message. While those come, no process is started. A shell whose `read` has no
# time limit starts them at once, which costs more and is as safe.
await_hail() {
  # shellcheck disable=SC3045
  read -r -t 2 _ && return
  waited=${BASH_VERSION:+2}
  each_order start_enforcing
}

# An enforcer has the newer groups, so the order is left to it. It ignores the signal until it has set its trap.
carry_out_last() {
  eval "enforcer=\$enforcer_$1"
  if [ -n "$enforcers" ] && [ -n "$enforcer" ]; then
    while kill -URG "$enforcer"; do sleep 0.05 || sleep 1; done
  else
    carry_out "$@"
  fi
}

PATH=$PATH:/usr/bin:/bin
trap '' TERM HUP PIPE
trap 'each_order carry_out_last; wait' EXIT
