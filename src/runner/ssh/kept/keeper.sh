# Runs an agent that outlives the connection, in the folder that session.sh describes. Needs session.sh, and all that
# supervise.sh has and needs.
# shellcheck disable=SC2154,SC2034,SC2086,SC3045

# Copies stdin to stdout, and fails at $1 blocks. A block is 512 bytes, or in some shells 1024.
copy_at_most() (ulimit -c 0; ulimit -f "$1"; exec cat)

feed_kept_input() {
  $hail_is_dialogue || { printf %s "$hail_input"; return; }
  exec 8<>"$hail_dir/bell"
  next=1
  while :; do
    until [ -f "$hail_dir/in/$next" ]; do read -r _ <&8; done
    { read -r about && case $about in *'"kind":"end"'*) false ;; *) cat ;; esac; } <"$hail_dir/in/$next" || return
    next=$((next + 1))
  done
}

# Whether a dialogue's agent can only wait for hail: for its message, or for the answer to a prompt.
needs_hail() {
  cat "$hail_dir"/in/* | grep -Eq "$hail_turn_sign" || return 0
  [ "$(grep -Ec "$hail_prompt_sign" "$hail_dir/out")" -gt "$(cat "$hail_dir"/in/* | grep -Ec "$hail_answer_sign")" ]
}

# As needs_hail, while hail is away, for $hail_days in all. It reads the files once each time that they come to rest.
is_held_up() {
  $hail_is_dialogue && [ $((unheard += 1)) -gt 2 ] && [ "$held" -lt $((hail_days * 86400)) ] || return
  set -- "$hail_dir"/in/*
  last_sizes=$sizes sizes="$(size_of "$hail_dir/out") $# $1"
  if [ "$sizes" = "$last_sizes" ] && [ "$sizes" != "$judged_sizes" ]; then
    judged_sizes=$sizes is_needy=false
    if needs_hail; then is_needy=true; fi
  fi
  $is_needy && held=$((held + 1))
}

# Counts a second off $left, unless the agent waits for the person or for hail. A waiter may miss one tick.
count_down() {
  last_beats=$beats
  read_marks
  if [ -n "$beats" ] && [ "$beats" != "$last_beats" ]; then ticks_left=2
  elif [ "$ticks_left" -gt 0 ]; then ticks_left=$((ticks_left - 1)); fi
  state=
  if [ "$ticks_left" -gt 0 ]; then state=waiting; elif ! is_held_up; then left=$((left - 1)); fi
  # Over the old line, since a file that is emptied first could be read empty.
  printf '%-30s\n' "$left $state" 1<>"$hail_dir/left"
}

# Waits a moment for the last output to reach its files.
is_drained() {
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    kill -0 $output_copier || kill -0 $error_copier || return 0
    sleep 0.1 || sleep 1
  done
  return 1
}

# Outside this group, which is about to be killed. macOS has no setsid, but its sh has job control without a terminal.
start_expiry() {
  if command -v setsid >/dev/null; then setsid /bin/sh -c "$hail_expiry" hail "$hail_dir" "$hail_days"
  else /bin/sh -c "set -m; $hail_expiry" hail "$hail_dir" "$hail_days"; fi
}

# Reads "tick GROUPS", "left SECONDS", "stop", "full" and "exit CODE" lines until the job is over. What this shell
# starts is spared when it ends the job's family.
oversee() {
  (exec 7>&- 9>&- <"$hail_dir/out.pipe" >>"$hail_dir/out"; copy_at_most "$hail_blocks" || signal_keeper full) &
  output_copier=$!
  (exec 7>&- 9>&- <"$hail_dir/err.pipe" >"$hail_dir/err"; copy_at_most 2048 || tail -c 8192 >"$hail_dir/err.end") &
  error_copier=$!
  (exec >&7 7>&- 9>&- && groups= && while sleep 1; do note_groups "$keeper" 2; echo "tick $groups"; done) &
  ticker=$!
  groups='' beats='' ticks_left=0 left=$hail_seconds
  unheard=0 held=0 sizes='' judged_sizes='' is_needy=false
  while read -r event detail <&7; do
    case $event in
      tick) groups=$detail && count_down; [ "$left" -gt "-$hail_grace" ] || break ;;
      left) left=$detail unheard=0 judged_sizes='' is_needy=false ;;
      stop | full | exit) break ;;
    esac
  done
  kill $ticker
  true >"$hail_dir/ending"
  # The connection's shell led the group, unless a wrapper stood in front of it.
  if kill -0 -$$; then leader=$$; else leader=$keeper; fi
  if [ "$event" = exit ]; then
    case $detail in 126 | 127) (enter && check_program) ;; esac
    report exit "$detail"
    end_family $leader "" "$hail_spare"
    is_drained || { end_family $leader "$hail_tag" "$hail_spare" "$groups"; is_drained; }
  else
    # What the agent prints from here on may only tell of its own end.
    report halted "$event" "$(size_of "$hail_dir/out")"
    end_family $leader "$hail_tag" "$hail_spare" "$groups" && report stopped
    is_drained
  fi
  ! $is_surveying || end_survey
  start_expiry
  kill -s KILL -- $output_copier $error_copier -$$
}

keep() {
  exec </dev/null >>"$hail_dir/reports" 2>/dev/null 7<>"$hail_dir/events"
  # This ends the connection's session. A background job would have done so too, but inherits an ignored SIGINT.
  kill -KILL $$
  keeper=$(exec sh -c 'echo $PPID') is_surveying=false
  if (enter && wants_survey) && survey_step before; then is_surveying=true; fi
  [ -z "$hail_spare" ] || mkdir -p "$hail_marks"
  oversee &
  exec 7>&- 9>&-
  feed_kept_input | {
    (exec >"$hail_dir/out.pipe" 2>"$hail_dir/err.pipe" && enter && run_agent)
    signal_keeper exit $?
  }
  wait
}

prepare_folder() {
  for pipe in alive events bell out.pipe err.pipe; do
    [ -p "$hail_dir/$pipe" ] || mkfifo "$hail_dir/$pipe" || return
  done
  mkdir -p "$hail_dir/in" && true >>"$hail_dir/out" && true >>"$hail_dir/reports" &&
    echo "$hail_seconds" >"$hail_dir/left" && (enter && pwd) >"$hail_dir/cwd"
}

start_job() {
  [ -d "$session" ] || exit
  (enter) 2>/dev/null || { tell no-folder; exit; }
  prepare_folder || { tell no-room; exit; }
  kill $helpers
  trap - EXIT HUP PIPE TERM
  # Held first, so that a job never looks started and gone before it has begun.
  exec 9<>"$hail_dir/alive"
  # Through the session's folder, so that an order which comes late starts nothing.
  mkdir "$session/../started" && (keep)
  exit
}
