# One connection's dealings with a kept job. hail calls these functions by sending more of the script, and gets the job's
# output on stdout and all reports on stderr. Needs family.sh, `report`, $hail_root, $hail_dir, $hail_tag, $hail_spare,
# $hail_days and `is_expired`.
#
# The job's folder holds:
#   started/     made once, by the one connection that may start the job
#   session.*/   the latest connection's. An older one that wakes up has lost its own, and so can write nothing
#   in/N         hail's Nth input: a line about it, and then what the agent gets
#   out, err     what the agent has printed
#   reports      the keeper's, such as the exit code
#   left         the seconds until the deadline
#   alive        a pipe that the keeper holds open. It reads as empty once the keeper has gone, as after a reboot
#   events       a pipe to the keeper or, after it, to expiry.sh, and `bell` one to the agent's input
# shellcheck disable=SC2154,SC2034,SC2086,SC2094

hail_umask=$(umask) hail_path=$PATH helpers=
umask 077
PATH=$PATH:/usr/bin:/bin

tell() { report "$@" >&2; }
size_of() { echo $(($(wc -c <"$1"))); }
# Opened for reading too, so that it does not wait for a reader.
signal_keeper() { echo "$*" 1<>"$hail_dir/events"; }
await_keeper() (exec 8<>"$hail_dir/alive" 9<"$hail_dir/alive" 8>&- && ! read -r _ <&9)

close_session() {
  kill $helpers
  # Only a folder in which nothing was started is empty.
  [ -d "$hail_dir/started" ] || rmdir "$session" "$hail_dir" "${hail_dir%/*}"
} 2>/dev/null

# Shows hail that the link lives, and ends a connection whose place another has taken.
send_beats() {
  while sleep 2 >/dev/null 2>&1 && [ -d "$session" ]; do
    is_waiting=
    [ ! -f "$hail_dir/left" ] || read -r _ is_waiting <"$hail_dir/left"
    [ -e "$session/quiet" ] || tell beat "$is_waiting"
  done
  kill $helpers
  kill -KILL $$
}

# attach ID INPUTS BYTES: hail knows of so many inputs, and has so many bytes of the output.
attach() {
  session=$hail_dir/session.$1
  rm -rf "$hail_dir"/session.*
  mkdir -p "$session" || { tell no-room && exit; }
  trap close_session EXIT
  trap exit HUP PIPE TERM
  if [ -d "$hail_dir/started" ]; then follow_job "$2" "$3"; else tell absent; fi
  send_beats &
  helpers="$helpers $!"
  (sweep) </dev/null >/dev/null 2>&1
}

follow_job() {
  count=0
  while [ -f "$hail_dir/in/$((count + 1))" ]; do
    [ $((count += 1)) -le "$1" ] || { read -r about <"$hail_dir/in/$count" && tell input "$about"; }
  done
  read -r left _ <"$hail_dir/left"
  IFS= read -r folder <"$hail_dir/cwd"
  [ ! -e "$hail_dir/ending" ] || tell ending
  tell attached "$count $(size_of "$hail_dir/out") $left" "$folder"
  report output
  tail -c "+$(($2 + 1))" -f "$hail_dir/out" 2>/dev/null &
  helpers=$!
  (exec >/dev/null 8<>"$hail_dir/alive" 9<"$hail_dir/alive" 8>&- && ! read -r _ <&9 && tell over "$(survey_state)") &
  helpers="$helpers $!"
}

# put N ABOUT TEXT: an input appears whole or not at all.
put() {
  { printf '%s\n%s' "$2" "$3" >"$session/draft" && mv "$session/draft" "$hail_dir/in/$1"; } || exit
  echo 1<>"$hail_dir/bell"
  tell stored "$1"
}

# Prints "unfinished" if the keeper took a survey's first step and not its second, as when the host went down.
survey_state() {
  [ -d "$hail_dir/survey" ] && [ "$(grep -c 'survey.passed' "$hail_dir/reports")" = 1 ] && echo unfinished
}

# A keeper that was killed may have left its agent running.
end_leftovers() {
  [ -e "$hail_dir/ending" ] || (end_family none "$hail_tag" "$hail_spare" </dev/null >/dev/null 2>&1; :)
}

# Takes that second step. Needs survey.sh.
finish_survey() {
  end_leftovers
  # Whole or not at all, since the connection may break.
  (survey_step after "$hail_dir/left" "$hail_dir/out") >"$session/survey" 2>/dev/null
  cat "$session/survey" >>"$hail_dir/reports"
}

# For a job whose keeper has gone.
collect() {
  true >"$session/quiet"
  signal_keeper release
  end_leftovers
  cat "$hail_dir/reports" >&2
  tell errors
  cat "$hail_dir/err" "$hail_dir/err.end" 2>/dev/null | tail -c 8192 >&2
  tell collected "$(size_of "$hail_dir/out")"
}

# remove NAME: in $hail_root, ends and removes that job.
remove() {
  for hail_dir in "$1"/*; do
    [ ! -p "$hail_dir/alive" ] || { signal_keeper stop && await_keeper; signal_keeper release; }
  done
  rm -rf "$1"
}

# Removes the jobs that have expired, and whose expiry.sh was lost, as in a reboot.
sweep() {
  cd "$hail_root" || return
  # shellcheck disable=SC2044
  for old in $(find . ! -name . -prune -mtime "+$((hail_days - 1))"); do
    if is_expired "$old" "$hail_days"; then remove "$old"; fi
  done
}

# discard NAME…: ends and removes those jobs, and sweeps.
discard() {
  cd "$hail_root" 2>/dev/null || { tell discarded && return; }
  for name; do remove "$name" || return; done
  sweep
  tell discarded
}
