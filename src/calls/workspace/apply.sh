# Merges a worktree's work into the files of this work tree. It follows git.sh. The person's index is only read.
# The folder $given holds what apply.ts has checked: `pack`, with the files' contents; `old` and `new`, with index entries
# for the files that changed; `paths`, with all that the worktree had before; and `commits`, with some of its history.
# shellcheck disable=SC2015,SC2016,SC2030,SC2031,SC2154

with_index() (export GIT_INDEX_FILE="$scratch/$1" && shift && "$@")

# A copy that shares no commit, or a shallow clone, is known by its files.
is_same_project() {
  git cat-file --batch-check <"$given/commits" | grep -q ' commit ' ||
    [ "$(($(wc -l <"$scratch/ours") - $(wc -l <"$scratch/added")))" -gt "$(($(wc -l <"$given/paths") / 2))" ]
}

# Sets $base and $theirs. The files that the work did not touch are taken from here, so they need not travel. Those that
# are new here are left out, for git to find the renames among them.
make_trees() {
  with_index base git read-tree "$ours" && with_index base git update-index --force-remove --stdin <"$scratch/added" &&
    with_index base git update-index --add --replace --index-info <"$given/old" && base=$(with_index base git write-tree) &&
    with_index base git update-index --add --replace --index-info <"$given/new" && theirs=$(with_index base git write-tree)
}

# Prints the merged tree, and leaves the names that conflict in $scratch/conflicts. With $1, those get conflict markers.
merge() (
  GIT_DIR=$(git rev-parse --absolute-git-dir) && mkdir "$scratch/merge" && cd "$scratch/merge" || exit
  export GIT_DIR GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$scratch/merged" "GITHEAD_$ours=yours" "GITHEAD_$theirs=$agent"
  set -- "$1" -c core.sparseCheckout=false -c merge.directoryRenames=false -c merge.renames=true
  markers=$1 && shift
  git "$@" read-tree "$ours" && { [ -z "$markers" ] || git "$@" checkout-index -a -u; } || exit
  git "$@" merge-recursive "$base" -- "$ours" "$theirs" >"$scratch/said" 2>&1
  code=$?
  git ls-files --unmerged | cut -f 2 | uniq >"$scratch/conflicts"
  [ $code = 0 ] || [ -s "$scratch/conflicts" ] || fail "$(cat "$scratch/said")"
  if [ -n "$markers" ]; then git "$@" add --all --force || exit; elif [ $code != 0 ]; then exit 0; fi
  git write-tree
)

# git apply checks all before it writes, but a full disk or a folder that cannot be written stops it halfway.
undo() {
  git diff-tree -r -z --name-only --no-renames --diff-filter=A "$ours" "$merged" |
    xargs -0 sh -c 'for file; do rm -f "./$file"; case $file in */*) rmdir -p "./${file%/*}" ;; esac; done' hail
  git diff-tree -r -z --name-only --no-renames --diff-filter=a "$ours" "$merged" |
    with_index index git checkout-index --force -z --stdin
} 2>/dev/null

apply_work() {
  ours=$(record_files) && git ls-tree -r --name-only "$ours" >"$scratch/ours" || exit
  awk 'FILENAME == ARGV[1] { had[$0]; next } !($0 in had)' "$given/paths" "$scratch/ours" >"$scratch/added"
  is_same_project || refuse "$PWD is another project than the one that $agent worked on. Go to a clone of that one."
  git unpack-objects -q <"$given/pack" && make_trees && merged=$(merge "$1") || exit
  awk '{ print "conflict\t" $0 }' "$scratch/conflicts"
  [ -n "$merged" ] && [ "$merged" != "$ours" ] || return 0
  git diff-tree -r -p --binary --no-renames --no-ext-diff --no-textconv "$ours" "$merged" >"$scratch/patch" || exit
  # It refuses to write over an ignored file, into .git, or through a link.
  set -- -c apply.ignoreWhitespace=no apply --whitespace=nowarn "$scratch/patch"
  git "$@" --check && list_changes "$ours" "$merged" || exit
  trap '' HUP INT TERM PIPE
  git "$@" 2>"$scratch/error" && ! grep -q 'unable to unlink' "$scratch/error" || { undo; fail "$(cat "$scratch/error")"; }
}
