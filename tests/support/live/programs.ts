import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import type { LiveProgram } from "./program.ts";

export const LIVE_PROGRAMS: readonly LiveProgram[] = [
  claude,
  codex,
  opencode,
  pi,
];
