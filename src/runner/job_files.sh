# Takes a job's files off the front of stdin, into the owner-only folder $hail_files. Needs private_folder.sh.
# shellcheck disable=SC2154

private_folder files
hail_files=$(cd "$hail_folder" && pwd -P) hail_start=1
# A pipe cannot be read up to a given byte, except one byte at a time.
(umask 077 && cat >"$hail_files/input") || refuse "hail cannot write the attachments to $hail_files."

# take_file NAME LENGTH    Decodes the next LENGTH bytes of base64. An older macOS knows only -D.
take_file() {
  for hail_switch in -d -D ''; do
    [ -n "$hail_switch" ] || refuse "hail cannot decode $1 into $hail_files. That needs base64, and free space."
    (umask 077 && tail -c "+$hail_start" "$hail_files/input" | head -c "$2" | base64 "$hail_switch" >"$hail_files/$1") 2>/dev/null &&
      [ -s "$hail_files/$1" ] && break
  done
  hail_start=$((hail_start + $2))
}

# Makes what follows the files the program's stdin.
take_rest() {
  (umask 077 && tail -c "+$hail_start" "$hail_files/input" >"$hail_files/rest") || refuse "hail cannot write to $hail_files."
  exec <"$hail_files/rest"
  rm -f "$hail_files/input" "$hail_files/rest"
}

for word; do
  shift
  case $word in *HAIL_FILES/*) word=${word%%HAIL_FILES/*}$hail_files/${word#*HAIL_FILES/} ;; esac
  set -- "$@" "$word"
done
