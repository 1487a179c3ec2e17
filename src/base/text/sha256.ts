import { sha256 as digest } from "@noble/hashes/sha2.js";

/** In hex. Not Web Crypto, which is asynchronous, and slow to load on every ask. */
export function sha256(text: string): string {
  return digest(new TextEncoder().encode(text)).toHex();
}
