// The parts of Discord's objects that hail reads.

import * as z from "zod/mini";
import type { Responder } from "../messenger.ts";

export const ID = z.string().check(z.regex(/^\d{1,20}$/));
export const HAS_ID = z.object({ id: ID });
export const SOCKET_URL = z.url({ protocol: /^wss?$/ });

export const USER = z.object({
  id: ID,
  username: z.string(),
  global_name: z.nullish(z.string()),
  bot: z.optional(z.boolean()),
});

export const APPLICATION = z.object({
  id: ID,
  name: z.string(),
  flags: z.optional(z.number()),
  bot: z.optional(USER),
  owner: z.optional(HAS_ID),
  team: z.nullish(z.object({ owner_user_id: ID })),
  interactions_endpoint_url: z.nullish(z.string()),
});

export const GATEWAY = z.object({
  url: SOCKET_URL,
  session_start_limit: z.object({ remaining: z.number(), reset_after: z.number() }),
});

export function responderFor(user: z.infer<typeof USER>): Responder {
  return { userId: user.id, username: user.global_name || user.username };
}

/** Undefined if `json` is missing, broken or of another shape. */
export function parsedAs<T>(shape: z.ZodMiniType<T>, json: string | undefined): T | undefined {
  try {
    return shape.safeParse(JSON.parse(json ?? "")).data;
  } catch {
    return undefined;
  }
}
