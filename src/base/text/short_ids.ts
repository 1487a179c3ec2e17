export function randomHex(digits: number): string {
  return crypto.getRandomValues(new Uint8Array(Math.ceil(digits / 2))).toHex().slice(0, digits);
}

/** FNV-1a. The inputs are the user's own settings, so it need only be short and even. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(36);
}
