export const SAYS = 'echo "$HAIL_SELF in $HAIL_MODE"';
/** Answers only once `count` members are running, which they never would be one after another. */
export const meeting = (count: number) =>
  `echo x >>"$HOME/runs"; until [ "$(wc -l <"$HOME/runs")" -ge ${count} ]; do sleep 0.05; done; ${SAYS}`;
