# Removes the files of an ended job that hail never comes for. $1 is its folder, and $2 the days to keep it. This runs in
# a process group of its own, and exits as soon as hail collects or discards the job. Needs `is_expired`.
exec </dev/null >/dev/null 2>&1 7<>"$1/events" 9>&-
cd / || exit
{
  # Each hour, since one long sleep would not count the time for which the host is suspended.
  while sleep 3600; do echo look; done >&7 &
  while read -r event _ <&7 && [ "$event" != release ] && [ -d "$1" ]; do
    if is_expired "${1%/*}" "$2"; then rm -rf "${1%/*}" && break; fi
  done
  kill -s KILL 0
} &
