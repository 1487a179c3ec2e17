// What passes between this hail and one on another machine. `hail _on` reads one request from stdin, and writes a
// frame a line. So no argument meets a shell, stderr arrives whole, and an older hail is known by its silence.

import * as z from "zod/mini";

export const RELAYED_REQUEST = z.object({
  args: z.array(z.string()),
  input: z.optional(z.string()),
  /** Those that say who is calling. */
  variables: z.record(z.string(), z.string()),
  /** The width of the caller's terminal, if its output goes to one. */
  columns: z.optional(z.int()),
});

export type RelayedRequest = z.infer<typeof RELAYED_REQUEST>;

const HELLO = z.object({
  /** Tells two names of one account from two accounts. */
  home: z.string(),
  /** How a login there starts hail. */
  program: z.string(),
});

export type HostHello = z.infer<typeof HELLO>;

export const RELAY_FRAME = z.object({
  hello: z.optional(HELLO),
  stdout: z.optional(z.string()),
  stderr: z.optional(z.string()),
});

export type RelayFrame = z.infer<typeof RELAY_FRAME>;
