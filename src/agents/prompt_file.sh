# Moves stdin into an owner-only file, and puts its path into the argument that ends in HAIL_PROMPT_FILE.
hail_folder=$(mktemp -d "${TMPDIR:-/tmp}/hail-prompt-XXXXXXXX") || refuse "hail cannot make a folder for its prompt."
# The program takes this shell's place, so a companion removes the file: when hail ends the run, or soon after it.
(
  trap 'rm -rf "$hail_folder"' EXIT
  trap exit HUP INT TERM
  while kill -0 $$; do sleep 1; done
) </dev/null >/dev/null 2>&1 &
(umask 077 && cat >"$hail_folder/prompt.md") || refuse "hail cannot write its prompt to $hail_folder."
for word; do
  shift
  case $word in *HAIL_PROMPT_FILE) word=${word%HAIL_PROMPT_FILE}$hail_folder/prompt.md ;; esac
  set -- "$@" "$word"
done
