# Ends a process and everything that it started. Runs on this machine and on remote ones: POSIX sh only.

# Prints "pid parent group state command" for every process.
list_processes() {
  ps -A -ww -o pid= -o ppid= -o pgid= -o stat= -o args= && return
  # Small containers have no ps, and BusyBox has one with fewer options.
  for folder in /proc/[0-9]*; do
    read -r status <"$folder/stat" || continue
    # shellcheck disable=SC2086
    set -- ${status##*) }
    echo "${folder#/proc/} $2 $3 $1 ${spare:+$(tr '\0\n' '  ' <"$folder/cmdline")}"
  done
}

# Prints the processes that inherited the run's tag: the only trace of one that detached itself.
list_tagged() {
  [ -n "$tag" ] || return 0
  if [ -r /proc/self/environ ]; then
    grep -ls "$tag" /proc/[0-9]*/environ | tr -c '0-9' ' '
  else
    ps axeww -o pid= -o command= | awk -v tag="$tag" 'index($0, tag) { printf "%s ", $1 }'
  fi
}

# Prints the living members of the family, parents before children, given those that were found before in $1.
list_family() {
  seeds="$1 $(list_tagged)"
  list_processes | awk -v root="$root" -v seeds="$seeds" -v spare="$spare" -v me="$me" -v shell="$$" '
    function descends(pid, set,   steps) {
      for (steps = 0; pid > 1 && steps < 1000; steps++) { if (pid in set) return 1; pid = parent[pid] }
    }
    function depth(pid,   steps) {
      for (steps = 0; pid > 1 && steps < 1000; steps++) pid = parent[pid]
      return steps
    }
    BEGIN { split(seeds, list); for (i in list) family[list[i]]; spared[me] }
    $4 !~ /^Z/ {
      parent[$1] = $2
      if ($1 == root || $3 == root) family[$1]
      else if (spare != "" && $0 ~ spare) spared[$1]
    }
    END {
      for (pid in parent) living[pid]
      for (pid in living) {
        if (pid != shell && descends(pid + 0, family) && !descends(pid + 0, spared)) level[depth(pid + 0)] = level[depth(pid + 0)] pid " "
      }
      for (steps = 0; steps <= 1000; steps++) if (steps in level) printf "%s", level[steps]
    }'
}

# end_family ROOT TAG SPARE: ends process ROOT, its group, the processes tagged TAG and all their descendants,
# but not one outside the group whose command matches SPARE. TERM first, KILL after about two seconds.
# The shell that calls it is left alone. Succeeds if none is left.
# shellcheck disable=SC2086
end_family() {
  root=$1 tag=$2 spare=$3
  PATH=$PATH:/usr/bin:/bin
  me=$(exec sh -c 'echo $PPID')
  members=$(list_family "")
  # A parent that saw its child end first could go on to its next step, or exit without tidying up.
  [ -z "$members" ] || kill -TERM $members
  # A gateway's client gets twice as long, since it must still tell the gateway to stop.
  if [ -n "$spare" ]; then grace=40; else grace=20; fi
  tenths=0
  while [ -n "$members" ] && [ $tenths -lt $grace ]; do
    # POSIX promises whole seconds only.
    if sleep 0.1; then tenths=$((tenths + 1)); else sleep 1; tenths=$((tenths + 10)); fi
    members=$(list_family "$members")
  done
  for _ in 1 2 3 4 5; do
    [ -n "$members" ] || return 0
    # Frozen first, so that none can start a child between the last look and its end.
    kill -STOP $members
    members="$members $(list_family "$members")"
    kill -KILL $members
    sleep 0.1
    members=$(list_family "$members")
  done
  [ -z "$members" ]
}
