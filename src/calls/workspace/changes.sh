# Finds the files that change in the git project around this folder between two steps. POSIX sh only.
# $1 is the step, "before" or "after". $2 is the folder for what passes between them, two levels inside hail's own.
# It follows uncertain.sh and patch.sh, and needs $wants_patch. Further words are as `Survey` in runner/job.ts has them.
# It prints the lines that change_watch.ts reads. Names are in git's quoting throughout, so each is on one line.
#
# Each look is recorded in a repository of hail's own, which starts with a copy of the project's index and borrows its
# objects. The project's config is not read there, so nothing that it names can run, and nothing of the project is
# written. A file that is too large to read, or one too many, is recorded as a submodule whose "commit" is the file's
# size, mode and time: git compares those without opening anything.
# shellcheck disable=SC2015,SC2016,SC2030,SC2031,SC2154

largest_read=4194304
most_untracked=10000
most_in_folder=1000
most_uncrowded=100
most_nested=10
most_listed=500

tab=$(printf '\t')
own_git() { GIT_DIR=$own GIT_WORK_TREE=. git "$@"; }
# By processor time, so that a busy machine gives the same result.
own_git_briefly() (
  # shellcheck disable=SC3045
  ulimit -c 0 && ulimit -t 1
  own_git "$@"
)

# Of the project's settings, only those that say how to read its files are taken over.
make_own_repository() {
  mkdir -p "$own/refs" "$own/info" "$own/objects/info" || return
  git_folder=$(git rev-parse --git-dir) && common=$(git rev-parse --git-common-dir) || return
  case $common in /*) ;; *) common=$PWD/$common ;; esac
  echo 'ref: refs/heads/none' >"$own/HEAD"
  printf '%s\n' "$common/objects" >"$own/objects/info/alternates"
  printf '%s\n' '* -filter' >"$own/info/attributes"
  [ ! -f "$common/info/exclude" ] || cp "$common/info/exclude" "$own/info/"
  # With its time, by which git knows which entries are too recent to trust.
  [ ! -f "$git_folder/index" ] || cp -p "$git_folder/index" "$own/" || return
  for shared in "$git_folder"/sharedindex.*; do [ ! -f "$shared" ] || cp "$shared" "$own/"; done
  git config --get-regexp '^(core|extensions)\.' | awk '
    BEGIN {
      print "[core]\nrepositoryformatversion=1\nfsmonitor=\nhookspath=/dev/null\nquotepath=false\nsafecrlf=false"
      print "splitindex=false\nuntrackedcache=false\nsparsecheckout=false\nignorestat=false\nloosecompression=0"
    }
    $1 ~ /^core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|trustctime|checkstat|excludesfile)$/ ||
    $1 == "extensions.objectformat" {
      value = NF > 1 ? substr($0, length($1) + 2) : "true"
      gsub(/["\\]/, "\\\\&", value)
      split($1, key, ".")
      print "[" key[1] "]\n" key[2] "=\"" value "\""
    }' >"$own/config"
}

# Prints the files that git neither tracks nor ignores. Of too many, a large folder is printed in place of its files.
list_untracked() {
  set -- ls-files --others --exclude-standard
  case $hail_folder in "${PWD%/}"/*) outside=":(exclude,literal)${hail_folder#"${PWD%/}"/}" ;; *) outside=. ;; esac
  if own_git_briefly "$@" -- . "$outside" >"$own/untracked"; then
    awk -v most=$most_untracked '{ name[NR] = $0 } END { if (NR > most) exit 1; for (i = 1; i <= NR; i++) print name[i] }' \
      "$own/untracked" && return
  else
    : >"$own/untracked"
  fi
  own_git "$@" --directory --no-empty-directory -- . "$outside" >"$own/outermost" || return
  awk -v most=$most_in_folder '
    function bare(name) { gsub(/^"|"$/, "", name); return name }
    FILENAME ~ /outermost$/ { shown[bare($0)] = $0; next }
    {
      for (folder = bare($0); !(folder in shown) && sub(/[^\/]*\/?$/, "", folder) && folder != "";) continue
      if (++count[folder] <= most) inside[folder] = inside[folder] $0 "\n"
    }
    END { for (folder in shown) printf "%s", (count[folder] && count[folder] <= most ? inside[folder] : shown[folder] "\n") }
  ' "$own/outermost" "$own/untracked"
}

# Prints "STATUS<tab>NAME" for all that may differ from the index. S is a file that was recorded by its size and time.
list_candidates() {
  [ ! -f "$own/stamps" ] || cat "$own/stamps"
  [ ! -f "$own/folders" ] || while IFS= read -r name; do
    case $name in \"*) ;; *) [ -d "./$name" ] || printf 'D\t%s\n' "$name" ;; esac
  done <"$own/folders"
  own_git update-index -q --unmerged --ignore-submodules --really-refresh >/dev/null
  # To look into a submodule, git would use that one's config.
  own_git diff-files --name-status --ignore-submodules=all && list_untracked >"$own/new.$step" || return
  # The files of a crowded folder come last, so that data or packages do not keep the person's own from being read.
  awk -F / -v most=$most_uncrowded '
    { name[NR] = $0; count[folder[NR] = NF > 1 ? $1 : ""]++ }
    END {
      for (crowded = 0; crowded < 2; crowded++)
        for (i = 1; i <= NR; i++) if ((count[folder[i]] > most) == crowded) print "A\t" name[i]
    }' "$own/new.$step"
}

stat_candidates() {
  if stat -c %s . >/dev/null 2>&1; then set -- -c "%s %a %y$tab%n"; else set -- -f "%z %Lp %Fm$tab%N"; fi
  sed -n "s,^[^D]$tab\([^\"][^$tab]*\).*,./\1,p" "$own/candidates" | tr '\n' '\0' | xargs -0 stat "$@"
}

# Brings the index up to date with the files, of which it reads at most $1, with $2 bytes, and no untracked one of over
# $3. Prints the tree.
look() {
  list_candidates >"$own/candidates" || return
  if [ -s "$own/candidates" ]; then
    stat_candidates >"$own/stats"
    awk -F "$tab" -v largest=$largest_read -v files="$1" -v bytes="$2" -v largest_new="$3" '
      function id(digits, filler) {
        while (length(digits) < width) digits = filler digits
        return substr(digits, length(digits) - width + 1)
      }
      BEGIN { own = ENVIRON["own"]; width = 40; printf "" >(own "/read") }
      FILENAME ~ /config$/ { if ($0 == "objectformat=\"sha256\"") width = 64; next }
      FILENAME ~ /stats$/ {
        name = substr($2, 3); split($1, word, " ")
        size[name] = word[1] + 0; stamp[name] = word[1] word[2] word[3] word[4]; gsub(/[^0-9]/, "", stamp[name])
        next
      }
      { name = $2 }
      seen[name]++ { next }
      $1 == "D" || $1 == "S" && !(name in size) { print "0 " id("", "0") "\t" name; next }
      sub(/\/$/, "", name) || sub(/\/"$/, "\"", name) { print "160000 " id("", "f") "\t" name; next }
      !(name in size) || $1 != "S" && size[name] <= ($1 == "A" ? largest_new : largest) && size[name] <= bytes && files-- > 0 {
        if (name in size) bytes -= size[name]
        print name >(own "/read")
        next
      }
      { print "160000 " id(stamp[name], "0") "\t" name; print "S\t" name >(own "/stamps") }
    ' "$own/config" "$own/stats" "$own/candidates" >"$own/entries" || return
    [ ! -s "$own/entries" ] || own_git update-index --index-info <"$own/entries" || return
    set -- update-index --add --remove --replace --stdin
    own_git "$@" <"$own/read" || without_unreadable <"$own/read" | own_git "$@" || return
  fi
  own_git write-tree --missing-ok
}

without_unreadable() {
  while IFS= read -r name; do
    [ -r "./$name" ] || [ -L "./$name" ] || [ ! -e "./$name" ] || continue
    printf '%s\n' "$name"
  done
}

# Runs the function $1 side by side in the submodules and other repositories inside this one, and prints what it says.
in_nested() {
  number=0
  [ ! -f "$own/nested" ] || while IFS= read -r name; do
    number=$((number + 1))
    [ ! -d "./$name" ] ||
      (own=$own/$number prefix=$prefix$name/ && cd -P "./$name" && "$1" || printf 'skipped\t%s\t\n' "$prefix") \
        >"$own/$number.said" </dev/null &
  done <"$own/nested"
  wait
  for said in "$own"/*.said; do [ ! -f "$said" ] || { cat "$said" && : >"$said"; }; done
}

before() {
  make_own_repository && look 500 16777216 1048576 >"$own/tree" || return
  log=$git_folder/logs/HEAD
  if [ -f "$log" ]; then wc -l <"$log"; else echo 0; fi >"$own/log_length"
  own_git ls-files --stage | awk -F "$tab" '
    BEGIN { stamps = ENVIRON["own"] "/stamps"; while ((getline <stamps) > 0) stamped[$2] }
    /^160000/ && !($2 in stamped) { print (/ ffffffffffffffff/ ? "untracked" : "submodule"), $2 }' >"$own/links"
  number=0
  while IFS= read -r line; do
    name=${line#* }
    printf '%s\n' "$name" >>"$own/folders"
    if [ -e "./$name/.git" ] && [ $((number += 1)) -le $most_nested ]; then
      printf '%s\n' "$name" >>"$own/nested"
    elif [ "${line%% *}" = untracked ] || [ -e "./$name/.git" ]; then
      printf 'skipped\t%s\t%s\n' "$prefix" "$name"
    fi
  done <"$own/links"
  in_nested before
}

# Prints the commits that were made in this work tree since the first step, on a branch that it has left since.
list_commits_elsewhere() {
  log=$(git rev-parse --git-dir)/logs/HEAD
  read -r length <"$own/log_length"
  [ -f "$log" ] && made=$(awk -F "$tab" -v known="$length" -v last_sign="$last_sign" '
    NR > known && $2 ~ /^(commit|cherry-pick|revert)/ {
      words = split($1, word, " ")
      if (last_sign == "" || word[words - 1] + 1 <= last_sign + 0) print word[2]
    }' "$log") &&
    [ -n "$made" ] && git rev-list --reverse --branches --not HEAD -- | grep -Fx "$made"
}

compare() {
  set -- -c core.quotepath=true diff-tree -r --raw --no-ext-diff --no-textconv --ignore-submodules=none "$@"
  # Where counting the lines takes too long, the names must do.
  own_git_briefly "$@" -M -l400 --numstat <"$own/commits" >"$own/diff" || own_git "$@" <"$own/commits" >"$own/diff" || return
  cat "$own/diff"
}

after() {
  read -r old <"$own/tree" && new=$(look 2000 67108864 $largest_read) || return
  [ "$old" = "$new" ] || set_aside_uncertain || return
  echo "$new" >"$own/new_tree"
  list_commits_elsewhere >"$own/commits"
  {
    [ "$old" = "$new" ] || compare "$old" "$new" || return
    [ ! -s "$own/commits" ] || { echo elsewhere && compare --stdin --root --no-commit-id; }
  } >"$own/diffs"
  # git prints a line for each file, and then their counts in the same order.
  awk -F "$tab" -v most=$most_listed '
    $0 == "elsewhere" { place = $0; counted = listed; next }
    /^:/ {
      name = $NF
      if (!(name in row)) { order[++count] = name; row[name] = substr($0, 2); where[name] = place }
      queue[++listed] = where[name] == place && $1 !~ /^:160000|^:[0-7]* 160000/ ? name : ""
      next
    }
    (name = queue[++counted]) == "" { next }
    $1 == "-" { added[name] = removed[name] = "-"; next }
    { added[name] += $1; removed[name] += $2; all_added += $1; all_removed += $2 }
    END {
      for (i = 1; i <= count && i <= most; i++) {
        name = order[i]
        print "file\t" ENVIRON["prefix"] "\t" where[name] "\t" added[name] "\t" removed[name] "\t" row[name]
      }
      print "total\t" count + 0 "\t" all_added + 0 "\t" all_removed + 0
    }' "$own/diffs" && in_nested after
}

fail() { printf 'failed\t%s\n' "$1" && exit 1; }

unset CDPATH GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG GIT_LITERAL_PATHSPECS
unset GIT_DIFF_OPTS
# A partial clone would fetch what it lacks, with a program that its config can name.
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_ALLOW_PROTOCOL=none own="$2" prefix=
umask 077
command -v git >/dev/null || fail 'git is not installed'
step=$1 last_sign=
shift 2
if [ $# -gt 0 ]; then
  last_sign=$(printf '%s\n' "$@" | change_times | cut -f 1 | sort -n | tail -n 1)
  : "${last_sign:=0}"
fi
if [ "$step" = before ]; then
  if ! up=$(git rev-parse --is-inside-work-tree --show-cdup 2>&1); then
    case $up in
      *safe.directory*) fail 'git does not trust this repository, which belongs to another user' ;;
      *'not a git repository'*) exit 1 ;;
      *) fail 'git cannot read this repository' ;;
    esac
  fi
  case $up in *false*) exit 1 ;; esac
  up=${up##*true}
  cd -P "./${up#?}" || fail 'git cannot read this repository'
  # What a machine left when it lost power.
  for other in "${own%/*}"/*; do
    [ ! -d "$other" ] || { find "$other" -prune -mtime +7 -exec rm -rf {} + && break; }
  done
  mkdir -p "$own" || fail 'hail cannot write to its own folder'
  # The agent may remove the folder that it started in.
  ln -s "$PWD" "$own/top"
  printf 'root\t%s\n' "$(printf %s "$PWD" | tr '\t\n' '??')"
fi
hail_folder=$(cd -P "$own/../.." && pwd)
cd -P "$own/top" && "$step" || fail 'git could not compare the files'
[ "$step" = after ] || exit 0
# The list comes first, and so stands even if the time runs out over the patch.
echo end
! $wants_patch || { print_patch && echo patched; }
