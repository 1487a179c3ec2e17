# Moves stdin into an owner-only file, and puts its path into the argument that ends in HAIL_PROMPT_FILE.
# Needs private_folder.sh.
# shellcheck disable=SC2154
private_folder prompt
(umask 077 && cat >"$hail_folder/prompt.md") || refuse "hail cannot write its prompt to $hail_folder."
for word; do
  shift
  case $word in *HAIL_PROMPT_FILE) word=${word%HAIL_PROMPT_FILE}$hail_folder/prompt.md ;; esac
  set -- "$@" "$word"
done
