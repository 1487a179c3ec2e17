import { codex } from "./codex.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import type { LiveProgram } from "./program.ts";

export const LIVE_PROGRAMS: readonly LiveProgram[] = [
  codex,
  opencode,
  pi,
];
