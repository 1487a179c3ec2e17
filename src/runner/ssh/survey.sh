# Runs the steps of a survey (job.ts) around a remote agent. Needs what supervise.sh does, and $hail_survey*.
# shellcheck disable=SC2154,SC2034

# Prints what step $1 says, and "passed" if it succeeds. It gets the other words too, and is ended when its time is over.
run_survey_step() {
  step=$1
  shift
  sleep "$hail_survey_seconds" >/dev/null &
  clock=$!
  { (enter; exec /bin/sh -c "$hail_survey" hail "$step" "$hail_survey_folder" "$@") && echo passed; kill -KILL $clock; } &
  worker=$!
  # In a shell of its own, because end_family spares the descendants of the one that calls it.
  if wait $clock; then (end_family $worker "" "" >/dev/null; :); fi
}

survey_step() {
  said=$(run_survey_step "$@" </dev/null 3<&- 4>&- 5>&-)
  # Not with `read`, which would take a long patch a byte at a time.
  (set -f && IFS=$(printf '\n.') && IFS=${IFS%.} && for line in $said; do report survey "$line"; done)
  case $said in *passed) ;; *) return 1 ;; esac
}

# Sets $is_surveying. The folder must go even if nobody is listening any more. Unlike an ignored signal, a trapped one
# is back to its default in the agent.
begin_survey() {
  report survey-wanted
  # An empty line is a heartbeat, and the end of input the order to stop.
  line=
  while [ -z "$line" ]; do IFS= read -r line || { report stopped; exit; }; done
  hail_survey=$(printf %b "$line")
  trap 'rm -rf "$hail_survey_folder"; exit' HUP PIPE
  if survey_step before && report surveying; then is_surveying=true; else rm -rf "$hail_survey_folder"; fi
} 2>/dev/null

end_survey() {
  survey_step after
  rm -rf "$hail_survey_folder"
  report surveyed
}
