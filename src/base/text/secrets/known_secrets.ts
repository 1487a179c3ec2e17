// The exact secrets that this process knows. They belong to the process and not to a call, so that no text
// reaches the journal or a chat by a path that was not handed them.

import type { SecretSpan } from "./span.ts";

/** Of a secret that is cut short, a shorter start could be that of any word. */
const SHORTEST_START = 4;
/** A server that runs for weeks must learn of a new token file. */
const REREAD_MS = 1000;

/** Each secret as it is, and as JSON and URLs spell it. One that has been replaced stays secret. */
const spellings = new Set<string>();
const values = new Set<string>();
const sources = new Set<{ readonly read: () => readonly string[]; readAt: number }>();

/** A value that fails this would be found in ordinary text. A text that fails it needs no source to be read. */
function couldHoldSecret(text: string): boolean {
  if (/[^\s/.]{16}/.test(text)) return true;
  return /\d/.test(text) &&
    (text.match(/\S{8,64}/g) ?? []).some((word) => /\d/.test(word) && /\D/.test(word));
}

export function addKnownSecret(value: string): void {
  if (values.has(value) || !couldHoldSecret(value)) return;
  values.add(value);
  spellings.add(value).add(JSON.stringify(value).slice(1, -1)).add(encodeURIComponent(value.toWellFormed()));
}

/** `read` waits until a text could hold a secret, and must not throw. Returns what removes the source. */
export function addSecretSource(read: () => readonly string[]): () => void {
  const source = { read, readAt: -Infinity };
  sources.add(source);
  return () => void sources.delete(source);
}

function readSources(): void {
  for (const source of sources) {
    if (performance.now() - source.readAt < REREAD_MS) continue;
    source.read().forEach(addKnownSecret);
    source.readAt = performance.now();
  }
}

/** For a worker, which inherits none of hail's own tokens but must mask them. */
export function knownSecrets(): string[] {
  readSources();
  return [...values];
}

export function findKnownSecrets(text: string, isCut: boolean): SecretSpan[] {
  if (!isCut && !couldHoldSecret(text)) return [];
  const spans: SecretSpan[] = [];
  readSources();
  for (const secret of spellings) {
    const sought = isCut ? secret.slice(0, SHORTEST_START) : secret;
    const from = isCut ? text.length - secret.length : 0;
    for (
      let at = text.indexOf(sought, from);
      at >= 0;
      at = text.indexOf(sought, at + (isCut ? 1 : secret.length))
    ) {
      if (!isCut) spans.push([at, at + secret.length]);
      else if (secret.startsWith(text.slice(at))) spans.push([at, text.length]);
    }
  }
  return spans;
}
