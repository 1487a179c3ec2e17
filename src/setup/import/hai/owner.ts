import * as z from "zod";
import type { Transfer } from "./transfer.ts";

const CHALLENGE = z.looseObject({
  challenge_id: z.string(),
  delivery: z.looseObject({}).nullish(),
});

/** Kept for the record only: the gate never looks where they go, and what could test a code is left behind. */
export function bringOwnerRecords(transfer: Transfer): void {
  const { home } = transfer;
  for (
    const { name, content } of home.takeRecords(
      /^owner\/challenges\/([^/]+)\.json$/,
      "challenge_id",
      CHALLENGE,
    )
  ) {
    const { salt: _salt, code_hash: _hash, delivery, ...challenge } = content;
    // An ntfy topic is a secret, and an error may quote the address that holds it.
    const { channel, path, http_status } = delivery ?? {};
    transfer.count(
      "owner challenge",
      transfer.keep(name, { ...challenge, delivery: { channel, path, http_status } }),
    );
  }
  for (const { name, content } of home.take(/^OWNER_CONTRACT\.json$/, z.looseObject({}))) {
    transfer.count("owner contract", transfer.keep(name, content));
  }
}
