// What the tests themselves need of Linux, which scripts/as-mac hides from hail.

const LINUX = Deno.env.get("HAIL_TEST_LINUX") ?? "";

/** Whether hail finds the programs of macOS, and no /proc. */
export const IS_LIKE_MAC = LINUX !== "" || Deno.build.os === "darwin";

export const PROC = `${LINUX}/proc`;

/** For a scripted agent that starts a session, as a real one does by a system call. */
export const SETSID = Deno.build.os === "darwin"
  ? "perl -MPOSIX -e 'setsid; exec @ARGV' --"
  : `${LINUX}/bin/setsid`;

/**
 * Gives a machine the program `own-sleep`, a `sleep` that is not the system's. On macOS, an orphan that detaches at
 * once is found only by its variables, which the system's own programs hide.
 */
export function installOwnSleep(tools: string) {
  Deno.copyFileSync("/bin/sleep", `${tools}/own-sleep`);
}

/** Options for `Deno.test` that also skip it where hail does not find Linux's /proc and programs. */
export function onLinux({ ignore } = { ignore: false }) {
  return { ignore: ignore || IS_LIKE_MAC };
}
