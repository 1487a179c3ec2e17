# The life of one worktree, on its agent's machine. It follows git.sh, and needs $name, $source (the folder that it was
# asked for in) and $repository (empty until that is known).
#
# A state is a commit of the files, whose parents are HEAD and the index, as in a stash. Under refs/hail/NAME/, `start`
# is the state in which the agent got the worktree, `tip` the last one seen, `applied` the last one applied, and
# `into-KEY` the last one applied to one folder. So the folder can go once its work is applied, and come back for a follow-up.
# shellcheck disable=SC2015,SC2030,SC2031,SC2094,SC2154

folder=$HOME/.local/state/hail/worktrees/$name
# While this file exists, the folder is being made or removed, and so holds no work.
unfinished=$folder.unfinished
# A pipe that the script which makes the folder holds open. That script can outlive its connection for a while.
maker=$folder.maker
branch=hail-$name
refs=refs/hail/$name

in_repository() { git --git-dir="$repository" "$@"; }
commit_of() { in_repository rev-parse -q --verify "$1^{commit}" 2>/dev/null; }
is_present() { [ -d "$folder" ] && [ ! -e "$unfinished" ]; }
await_maker() { [ ! -p "$maker" ] || { (exec 8<>"$maker" 9<"$maker" 8>&- && read -r _ <&9); rm -f "$maker"; }; }
# Not by way of its .git file, which the agent can point at settings of its own.
inside() (cd "$folder" && export GIT_DIR="$repository/worktrees/$name" GIT_WORK_TREE="$folder" && "$@")

new_commit() (
  export GIT_AUTHOR_NAME=hail GIT_AUTHOR_EMAIL=hail@localhost GIT_COMMITTER_NAME=hail GIT_COMMITTER_EMAIL=hail@localhost
  in_repository commit-tree -m "A state of the worktree $name" "$@"
)
# The state of the files $1, with the index $2, on the commit $3.
new_state() { staged=$(new_commit "$2" -p "$3") && new_commit "$1" -p "$3" -p "$staged"; }
record_state() {
  files=$(record_files) && head=$(git rev-parse -q --verify HEAD || commit_of "$refs/start^") || return
  # An index with conflicts has no tree.
  read -r staged <"$scratch/staged" || staged="$head^{tree}"
  new_state "$files" "$staged" "$head"
}

find_repository() {
  [ -n "$repository" ] ||
    repository=$({ cd && cd -- "$source" && common=$(git rev-parse --git-common-dir) && cd -P -- "$common" && pwd; } 2>/dev/null)
  ! is_present || [ -d "$repository/worktrees/$name" ] ||
    fail "its repository $repository is gone, or no longer knows it. Its files are still in $folder."
}

# Sets $state, which is empty if there is none.
find_state() {
  find_repository
  if is_present; then state=$(inside record_state) || exit; return; fi
  state=$(commit_of "$refs/tip") && head=$(commit_of "refs/heads/$branch") || return 0
  # The folder was deleted by hand, after commits that hail has not seen.
  in_repository merge-base --is-ancestor "$head" "$state" || [ -e "$unfinished" ] ||
    state=$(new_state "$head^{tree}" "$head^{tree}" "$head") || exit
}

remove_folder() {
  if [ -d "$folder" ]; then
    : >"$unfinished" && { rm -rf "$folder" 2>/dev/null || { chmod -R u+rwX "$folder" && rm -rf "$folder"; }; } || exit
  fi
  rm -f "$unfinished" "$maker"
  [ -z "$repository" ] || rm -rf "$repository/worktrees/$name"
}
# git keeps a branch that the person has checked out.
remove_branch() { in_repository branch -q -D "$branch" >/dev/null 2>&1 || :; }
remove_states() {
  [ ! -d "$repository" ] || in_repository for-each-ref --format='delete %(refname)' "$refs/" | in_repository update-ref --stdin
}

is_project() { [ "$(cd -P -- "$1" 2>/dev/null && pwd)" = "$top" ]; }

copy_ignored() (
  cd "$top" && IFS= || exit
  for pattern; do
    for file in ./$pattern; do
      file=${file%/}
      [ -e "$file" ] || [ -L "$file" ] && [ ! -e "$folder/$file" ] && git check-ignore -q "$file" || continue
      mkdir -p "$folder/${file%/*}" && cp -RPp "$file" "$folder/$file" || exit
    done
  done
)

set_up() {
  (cd "$folder" && HAIL_PROJECT=$top exec /bin/sh -c "$1") </dev/null >"$scratch/log" 2>&1 9>&- ||
    fail "its set-up command ended with code $?. Correct setup under [worktree] in the agents file.
$(tail -n 20 "$scratch/log")"
}

# Makes the folder, unless it is there. `prepare` is the caller's, for what the user's config names.
open_worktree() {
  await_maker
  if ! is_present; then
    enter_project "$source" 'Name a project with --cwd, or leave out --worktree.'
    find_state
    if [ -n "$state" ]; then
      say restored
    else
      git rev-parse -q --verify HEAD >/dev/null || refuse "$top has no commit yet. Make one, or leave out --worktree."
      state=$(record_state) || exit
      say made
    fi
    remove_folder
    (umask 077 && mkdir -p "${folder%/*}") && : >"$unfinished" || exit
    if mkfifo "$maker" 2>/dev/null; then exec 9<>"$maker"; fi
    if head=$(commit_of "refs/heads/$branch") && ! in_repository merge-base --is-ancestor "$head" "$state"; then
      # The branch has commits that would be lost.
      set -- --detach
    else
      set -- -B "$branch"
    fi
    git worktree add -q --no-checkout "$@" "$folder" "$state^" >/dev/null &&
      inside git read-tree --reset -u "$state" && inside git read-tree --reset "$state^2" &&
      mkdir -p "$folder/$prefix" && printf %s "$prefix" >"$repository/worktrees/$name/hail-prefix" && prepare || exit
    # After the set-up, so that what that changes is not taken for the agent's work.
    state=$(inside record_state) && in_repository update-ref "$refs/tip" "$state" || exit
    commit_of "$refs/start" >/dev/null || in_repository update-ref "$refs/start" "$state" || exit
    : >"$repository/worktrees/$name/hail-started" && rm -f "$unfinished" "$maker" || exit
  fi
  find_repository
  prefix=$(cat "$repository/worktrees/$name/hail-prefix") && mkdir -p "$folder/$prefix" && cd -P "$folder" || exit
  say repository "$repository"
  say top "$PWD"
  say folder "$PWD${prefix:+/${prefix%/}}"
}

# Prints the repositories inside the worktree that hold work, which no state has.
list_nested() {
  export GIT_INDEX_FILE="$scratch/index"
  git ls-files --others --exclude-standard | grep -E '/"?$'
  git -c core.quotepath=false ls-files --stage | sed -n 's/^160000 [^ ]* 0.//p' | while IFS= read -r nested; do
    [ -n "$(ls -A "./$nested" 2>/dev/null)" ] || continue
    (pinned=$(git rev-parse -q --verify "$refs/start:$nested") && unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE &&
      cd "./$nested" && [ -e .git ] && [ "$(git rev-parse HEAD)" = "$pinned" ] && [ -z "$(git status --porcelain)" ]) ||
      printf '%s/\n' "$nested"
  done
}

# Prints the ignored files and folders in which something was written after the set-up.
list_written_ignored() {
  git -c core.quotepath=false ls-files --others --ignored --exclude-standard --directory | while IFS= read -r path; do
    # A name in quotes is taken to be new.
    [ -z "$(find "./$path" -newer "$GIT_DIR/hail-started" 2>&1 | head -n 1)" ] || printf '%s\n' "$path"
  done
}

# Says what has changed since the start, and sets $is_unapplied.
describe() {
  find_state
  is_unapplied=
  [ -n "$state" ] || return 0
  export GIT_DIR="$repository"
  list_changes "$refs/start" "$state" || exit
  ! is_present || inside list_nested >"$scratch/nested"
  [ ! -s "$scratch/nested" ] || { is_unapplied=true; awk '{ print "nested\t" $0 }' "$scratch/nested"; }
  settled=$(commit_of "$refs/applied" || commit_of "$refs/start")
  [ "$(in_repository rev-parse "$state^{tree}")" = "$(in_repository rev-parse "$settled^{tree}")" ] || is_unapplied=true
  # Commits are work even where they change no file, as when the agent commits what was uncommitted.
  in_repository merge-base --is-ancestor "$state^" "$settled^" || is_unapplied=true
  [ -z "$is_unapplied" ] || say unapplied
}

print_patch() {
  say patch
  [ -z "$state" ] || git diff-tree -r -p -M --no-ext-diff --no-textconv "$refs/start" "$state"
}

# Describes the worktree, and removes of it what $1 allows, unless it has work that was not applied:
#   nothing
#   empty    the folder, unless it has ignored files, which may be a slow set-up's or what the agent was to build
#   folder   the folder, unless ignored files were written in it, which no state has
#   all      the applied states too
tidy() {
  await_maker
  describe
  [ -z "$state" ] || in_repository update-ref "$refs/tip" "$state" || exit
  if [ -n "$is_unapplied" ] || [ "$1" = nothing ]; then
    ! is_present || say present
  elif [ "$1" = empty ] && is_present && [ -n "$(inside git ls-files --others --ignored --exclude-standard --directory)" ]; then
    say present
  elif [ "$1" = folder ] && is_present && inside list_written_ignored >"$scratch/ignored" && [ -s "$scratch/ignored" ]; then
    say present && awk 'NR <= 5 { print "ignored\t" $0 }' "$scratch/ignored"
  else
    remove_folder
    if [ -z "$state" ] || in_repository merge-base --is-ancestor "refs/heads/$branch" "$state" 2>/dev/null; then remove_branch; fi
    if [ "$1" = all ] || ! commit_of "$refs/applied" >/dev/null; then remove_states && say gone; fi
  fi
}

# Prints what apply.sh needs of the work that the folder with the key $1 has not had. With $2, of all the work.
export_work() {
  describe
  [ -n "$state" ] || return 0
  # It must outlive a gc until it is marked as applied.
  in_repository update-ref "$refs/tip" "$state" || exit
  base=$([ -z "$2" ] && commit_of "$refs/into-$1" || commit_of "$refs/start") || exit
  say state "$state"
  git diff-tree -r --raw --no-renames "$base" "$state" >"$scratch/raw" &&
    git ls-tree -r --full-tree --name-only "$base" >"$scratch/paths" || exit
  awk '!/^:160000|^:[0-7]* 160000/' "$scratch/raw" >"$scratch/entries"
  awk '{ print "entry\t" substr($0, 2) }' "$scratch/entries"
  awk '{ print "path\t" $0 }' "$scratch/paths"
  { git rev-list -n 100 "$refs/start^" && git rev-list --max-parents=0 "$refs/start^"; } | awk '{ print "commit\t" $0 }'
  awk '{ print $3; print $4 }' "$scratch/entries" | grep -v '^0*$' | git pack-objects -q --stdout >"$scratch/pack" || exit
  # A job's output is text.
  if command -v base64 >/dev/null; then say base64 && base64; else say hex && od -An -v -tx1; fi <"$scratch/pack"
}

# Puts the files back as the state $1 has them. What they were stays under `checked`, in case it was somebody's work.
undo_since() {
  find_state
  is_present && in_repository update-ref "$refs/checked" "$state" || exit
  inside read_files "$1" || exit
}
read_files() { GIT_INDEX_FILE=$scratch/index && export GIT_INDEX_FILE && git read-tree --reset -u "$1"; }

mark_applied() { in_repository update-ref "$refs/into-$1" "$2" && in_repository update-ref "$refs/applied" "$2" || exit; }

discard() {
  [ -n "$repository" ] || find_repository
  remove_folder
  remove_branch
  remove_states
}
