export const READ_ONLY_MODES = ["advice", "plan", "draft"] as const;
/** The modes that a call can run in. */
export const MODES = [...READ_ONLY_MODES, "action", "execute"] as const;
/** `request-approval` prepares an `execute`, and runs nothing. */
export const REQUEST_MODES = [...MODES, "request-approval"] as const;

export type Mode = (typeof MODES)[number];
export type RequestMode = (typeof REQUEST_MODES)[number];

export function isRequestMode(mode: string): mode is RequestMode {
  return REQUEST_MODES.some((known) => known === mode);
}

export function isExecution(mode: string): boolean {
  return mode === "execute" || mode === "request-approval";
}

/** True for a word that is no mode too, so that a mistake never allows more. */
export function isReadOnly(mode: string): boolean {
  return mode !== "action" && !isExecution(mode);
}
