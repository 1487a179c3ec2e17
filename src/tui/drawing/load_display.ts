import type { Display } from "./display.ts";

/** Ink and React read these variables as they load. Agents never see them, since hail took its copy earlier. */
export async function loadDisplay(): Promise<typeof Display> {
  Object.assign(process.env, { NODE_ENV: "production", DEV: "false", FORCE_COLOR: "1" });
  return (await import("./display.ts")).Display;
}
