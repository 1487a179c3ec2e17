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

# Prints the processes that inherited the run's tag, which finds one that detached itself between two notes.
# On Linux the tag is in a resource limit too, as limit_tag.ts describes, for a process that cleared its variables.
list_tagged() {
  [ -n "$tag" ] || return 0
  if [ -r /proc/$$/environ ]; then
    tag_limit=$((0x1${tag%"${tag#????????????}"} * 1024))
    grep -lsF -e "$tag" -e " $tag_limit " /proc/[0-9]*/limits /proc/[0-9]*/environ | tr -c '0-9' ' '
  else
    ps axeww -o pid= -o command= | awk -v tag="$tag" 'index($0, tag) { printf "%s ", $1 }'
  fi
}

# within SECONDS COMMAND…: runs the command, and gives up on it when the time is over. Only for use inside $(…).
within() {
  sleep "$1" >/dev/null &
  clock=$!
  shift
  { "$@"; kill -KILL $clock; } &
  worker=$!
  if wait $clock; then kill -KILL $worker; else wait $worker; fi
}

# Adds to $groups those of the descendants of process $1. It reads Linux's own lists, and starts no process.
# hail's workers and shared SSH connections are meant to outlive the run.
walk_groups() {
  read -r status <"/proc/$1/stat" || return 0
  # shellcheck disable=SC2086
  set -- "$1" ${status##*) }
  [ "$1" != "$root" ] || root_group=$4
  case " $root $root_group $groups " in *" $4 "*) ;; *)
    read -r words <"/proc/$1/cmdline"
    case $words in *hail-detached* | *ControlPersist=*) return 0 ;; esac
    groups="$groups $4"
    ;;
  esac
  for list in /proc/"$1"/task/*/children; do
    children=
    read -r children <"$list"
    for child in $children; do walk_groups "$child"; done
  done
}

# Prints the groups that walk_groups would add, where only ps can tell.
list_new_groups() {
  found=$(list_processes | awk -v root="$root" -v known="$root $groups" '
    BEGIN { split(known, list); for (i in list) seen[list[i]] }
    { parent[$1] = $2; group[$1] = $3; lasts[$1] = /hail-detached|ControlPersist=/ }
    $1 == root { added[$3]++ }
    function is_known(pid) { return pid == root || group[pid] in seen }
    END {
      for (pid in group) {
        for (at = pid; at > 1 && !is_known(at) && !lasts[at] && ++steps[pid] < 1000;) at = parent[at]
        if (at != pid && is_known(at) && !added[group[pid]]++) printf " %s", group[pid]
      }
    }')
  printf %s "$found"
}

can_walk() { [ -r /proc/$$/task/$$/children ]; }

# note_groups ROOT SECONDS: brings $groups up to date, the process groups that ROOT's descendants have made. An
# orphan stays in its group, whereas macOS hides the variables of its own programs, and any program may clear them.
# ROOT's own group is left out: unless ROOT leads it, it belongs to whoever started ROOT, such as hail's caller.
note_groups() {
  root=$1 root_group='' noted=$groups groups=
  # The number of a group that has ended may be given to a stranger.
  for group in $noted; do kill -0 -"$group" && groups="$groups $group"; done
  if can_walk; then
    for leader in $root $groups; do walk_groups "$leader"; done
  else
    groups=$groups$(within "$2" list_new_groups)
  fi
}

# Prints the living members of the family, parents before children, given those that were found before in $1.
# Fails if there is no list of processes. A true one has the shell that asked for it.
list_family() {
  seeds="$1 $(list_tagged)"
  list_processes | awk -v root="$root" -v seeds="$seeds" -v groups="$groups" -v spare="$spare" -v me="$me" -v shell="$$" '
    function descends(pid, set,   steps) {
      for (steps = 0; pid > 1 && steps < 1000; steps++) { if (pid in set) return 1; pid = parent[pid] }
    }
    function depth(pid,   steps) {
      for (steps = 0; pid > 1 && steps < 1000; steps++) pid = parent[pid]
      return steps
    }
    BEGIN {
      split(seeds, list); for (i in list) family[list[i]]
      split(groups, list); for (i in list) noted[list[i]]
      spared[me]
    }
    $4 !~ /^Z/ {
      parent[$1] = $2
      if ($1 == root || $3 == root) family[$1]
      else if (spare != "" && $0 ~ spare) spared[$1]
      else if ($3 in noted) family[$1]
    }
    END {
      if (!(me in parent || shell in parent)) exit 1
      for (pid in parent) living[pid]
      for (pid in living) {
        if (pid != shell && descends(pid + 0, family) && !descends(pid + 0, spared)) level[depth(pid + 0)] = level[depth(pid + 0)] pid " "
      }
      for (steps = 0; steps <= 1000; steps++) if (steps in level) printf "%s", level[steps]
    }'
}

# Looks again, and prints ":" and the members, so that the last list is known even if the next one never comes.
update_members() {
  members=$(list_family "$members") || return
  printf ':%s' "$members"
}

# shellcheck disable=SC2086
end_listed() {
  members=
  update_members || { printf refused && return; }
  [ -n "$members" ] || return 0
  # A parent that saw its child end first could go on to its next step, or exit without tidying up.
  kill -TERM $members
  sleep $grace >/dev/null &
  timer=$!
  while [ -n "$members" ] && kill -0 $timer; do
    # POSIX promises whole seconds only.
    sleep 0.1 || sleep 1
    update_members || return
  done
  kill -KILL $timer
  while [ -n "$members" ]; do
    # Frozen first, so that none can start a child between the last look and its end.
    kill -STOP $members
    update_members || return
    kill -KILL $members
    sleep 0.1
    update_members || return
  done
}

# Sends signal $1 to all that can be reached without a list. On the far side of SSH, that includes this shell.
signal_groups() {
  sent=false
  for group in $groups $root; do kill -"$1" -"$group" && sent=true; done
  $sent
}

# end_family ROOT TAG SPARE GROUPS: ends process ROOT, its group, the GROUPS that note_groups found, the processes
# tagged TAG and all their descendants, but not one outside ROOT's group whose command matches SPARE. TERM first,
# KILL after two seconds. It takes seven at most, however slow ps is. Succeeds only if a list shows none left.
# shellcheck disable=SC2086
end_family() {
  root=$1 tag=$2 spare=$3 groups=${4-}
  PATH=$PATH:/usr/bin:/bin
  me=$(exec sh -c 'echo $PPID')
  # A gateway's client gets twice as long, since it must still tell the gateway to stop.
  if [ -n "$spare" ]; then grace=4; else grace=2; fi
  lists=$(within 7 end_listed)
  case $lists in *:) return 0 ;; *:*) kill -KILL ${lists##*:} ;; esac
  # Without a list, a gateway's group cannot be told from the others.
  [ -z "$spare" ] || groups=
  if [ "$lists" = refused ]; then
    trap '' TERM
    signal_groups TERM
    while [ $((grace -= 1)) -ge 0 ] && signal_groups 0; do sleep 1; done
  fi
  signal_groups KILL
  return 1
}
