import type { Clock } from "../base/clock.ts";

/** Deno reads /proc only with every permission, which hail does not ask for, so a shell reads it. */
const SCRIPTS: Partial<Record<string, string>> = {
  linux: 'read -r id </proc/sys/kernel/random/boot_id && echo "$id"',
  darwin: "/usr/sbin/sysctl -n kern.bootsessionuuid",
};

function bootId(): string | undefined {
  const script = SCRIPTS[Deno.build.os];
  if (script === undefined) return undefined;
  try {
    const { stdout } = new Deno.Command("/bin/sh", { args: ["-c", script], clearEnv: true, cwd: "/" })
      .outputSync();
    return new TextDecoder().decode(stdout).trim() || undefined;
  } catch {
    return undefined;
  }
}

export const SYSTEM_CLOCK: Clock = { now: () => Date.now() / 1000, uptime: () => Deno.osUptime(), bootId };
