# The part of changes.sh that prints the lines which have changed. It is bounded and sifted here, so that what is left
# out never leaves its machine or this private folder.
# shellcheck disable=SC2154,SC2016

longest_file_patch=200000
longest_patch=1000000

# Reads git's line for each file, then their patches in the same order, and "end". A file whose lines are left out gets
# a note in their place, and a heading without --git, so that `git apply` passes over it. Their number goes into the file
# "unshown". Fails if there are files that it says nothing of.
sift_patch() {
  awk -F "$tab" -v most="$most_listed" -v longest=$longest_file_patch -v room=$longest_patch '
    function is_secret(name) {
      name = tolower(name); gsub(/^"|"$/, "", name); sub(/.*\//, "", name)
      return name !~ /\.(example|sample|template|dist|pub)$/ &&
        (name ~ /^\.env(rc$|[._-])|\.(env|pem|key|tfvars|tfstate)$|^id_(rsa|dsa|ecdsa|ed25519)/ ||
        name ~ /^\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars)$/ ||
        name ~ /^\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?$/)
    }
    function print_file(i) {
      if (heading == "") return
      if (why == "" && size > room) why = "the whole diff is too long"
      if (why != "") {
        unshown++
        printf "diff %s\n%snot shown: %s\n", substr(heading, length("diff --git ") + 1), renaming, why
      } else { room -= size; for (i = 1; i <= count; i++) print line[i] }
      heading = ""
    }
    BEGIN { list = ENVIRON["own"] "/new.before"; while ((getline name <list) > 0) untracked[name] }
    $0 == "end" { print_file(); is_whole = 1; exit }
    /^:/ {
      print_file()
      if ($1 ~ / ffffffffffffffff/) reason[++listed] = "the files of this folder were not compared"
      else if ($1 ~ /^:160000|^:[0-7]* 160000/) reason[++listed] = "the file was too large to read, or one of too many"
      else if (is_secret($2) || is_secret($NF)) reason[++listed] = "such a file holds secrets"
      else reason[++listed] = $1 ~ /D$/ && ($2 in untracked) ? "the file was deleted, and git did not track it" : ""
      next
    }
    # A file that has changed its type has two patches with one heading.
    /^diff --git / && $0 != heading {
      print_file()
      if (++shown > most) exit
      heading = $0; why = reason[shown]; renaming = ""; size = count = 0
    }
    /^rename (from|to) / { renaming = renaming $0 "\n" }
    heading == "" || why != "" { next }
    (size += length($0) + 1) > longest { why = "the diff of this file is too long"; next }
    { line[++count] = $0 }
    END { print unshown + 0 >(ENVIRON["own"] "/unshown"); exit !is_whole }'
}

raw_patch() {
  own_git_briefly -c core.bigfilethreshold=16m -c diff.suppressblankempty=false diff-tree -r --raw -p -M -l400 \
    --no-ext-diff --no-textconv --ignore-submodules=none --src-prefix="a/$prefix" --dst-prefix="b/$prefix" "$@"
}

# Encoded, since a file's lines may have any length and any bytes.
print_patch() {
  if [ -s "$own/diffs" ] && read -r old <"$own/tree" && read -r new <"$own/new_tree"; then
    extent=whole encoding=hex
    {
      raw_patch "$old" "$new" && { [ ! -s "$own/commits" ] || raw_patch --stdin --root --no-commit-id <"$own/commits"; } &&
        echo end
    } | sift_patch >"$own/patch" || extent='cut'
    ! command -v base64 >/dev/null || encoding=base64
    if [ $encoding = base64 ]; then base64; else od -An -v -tx1; fi <"$own/patch" | tr -d ' \n' | fold -w 8000 |
      awk '{ print "piece\t" $0 }'
    read -r unshown <"$own/unshown" || unshown=0
    printf 'pieces\t%s\t%s\t%s\n' $encoding $extent "$unshown"
  fi
  in_nested print_patch
  return 0
}
