# Runs an agent on a remote machine, and ends it when hail's side of the connection closes or falls silent.
# Needs family.sh, diagnose.sh, `report`, and the run's own `enter`, `run_agent`, `check_program`,
# `wants_survey` and $hail_*. Where that can hold, it needs survey.sh too.
# shellcheck disable=SC2154

# Sets $beats to the counters in the marks of this run's waiters (wait_marks.ts). One in a gateway has no tag.
read_marks() {
  beats=
  for mark in "$hail_marks"/*; do
    [ -f "$mark" ] || continue
    read -r count sender thread tags <"$mark" || continue
    case " $tags " in *" $hail_tag "*) ;; *)
      [ -n "$hail_spare" ] || continue
      [ "$sender" = "$hail_agent" ] || [ "$thread" = "$hail_thread" ] || continue
      ;;
    esac
    beats="$beats $count"
  done
}

# Tells hail whether the agent waits for the person. A waiter may miss one tick, as on a busy machine.
# On stdout a report could split a character of the reply, and in the foreground a full pipe would block this loop.
report_waiting() {
  last_beats=$beats
  read_marks
  if [ -n "$beats" ] && [ "$beats" != "$last_beats" ]; then
    ticks_left=2
    (report waiting >&5 &)
  elif [ "$ticks_left" -gt 0 ] && [ $((ticks_left -= 1)) -eq 0 ]; then
    (report working >&5 &)
  fi
}

# Reads "beat", "tick GROUPS", "stop" and "exit CODE" lines until the run is over.
follow_events() {
  silence=0 groups='' beats='' ticks_left=0
  while read -r event detail; do
    case $event in
      beat) silence=0 ;;
      tick)
        groups=$detail
        [ $((silence += 1)) -le "$hail_silence" ] || break
        report_waiting
        ;;
      stop) break ;;
      exit)
        case $detail in 126 | 127) (enter && check_program) ;; esac
        ! $is_surveying || trap '' PIPE HUP
        report exit "$detail" "$groups"
        ! $is_surveying || end_survey
        (exec >/dev/null 3<&- 4>&- 5>&- && end_family $$ "" "$hail_spare") &
        return
        ;;
    esac
  done
  # Nobody may be listening any more.
  trap '' PIPE HUP
  end_family $$ "$hail_tag" "$hail_spare" "$groups" && report stopped
  ! $is_surveying || end_survey
  # No such group exists unless this shell leads it.
  kill -s KILL -- -$$
}

# Passes hail's lines on to the agent, and tells of each on descriptor 6. An empty one is only a heartbeat.
# A long one comes in pieces, each after a + and the last after a =.
relay_lines() {
  trap '' PIPE
  while IFS= read -r line; do
    echo beat >&6
    case $line in
      '') ;;
      .) exec >/dev/null ;;
      +*) printf %s "${line#?}" ;;
      =*) printf '%s\n' "${line#?}" ;;
      *) printf '%s\n' "$line" ;;
    esac
  done
  echo stop >&6
}

tick() {
  PATH=$PATH:/usr/bin:/bin groups=
  while sleep 1; do
    note_groups $$ 2
    echo "tick $groups"
  done
}

feed_agent() {
  exec <&3 3<&- 4>&- 5>&-
  if $hail_is_dialogue; then relay_lines; else printf %s "$hail_input"; fi
}

supervise() {
  is_surveying=false
  (enter || exit 1; ! wants_survey || exit 9) 2>/dev/null
  case $? in 0) ;; 9) begin_survey ;; *) report no-folder; return ;; esac
  if $hail_is_dialogue; then report start "$(enter && pwd)"; else report start; fi
  report start >&2
  exec 3<&0 4>&1 5>&2 2>/dev/null
  [ -z "$hail_spare" ] || (umask 077 && mkdir -p "$hail_marks")
  {
    exec 6>&1
    if ! $hail_is_dialogue; then (exec <&3 >/dev/null 3<&- 4>&- 5>&- && relay_lines) & fi
    (exec 3<&- 4>&- 5>&- && tick) &
    # In the foreground, because a background job would inherit an ignored SIGINT.
    feed_agent | {
      (exec >&4 2>&5 3<&- 4>&- 5>&- 6>&- && enter && run_agent)
      echo "exit $?"
    }
  } | follow_events
}
