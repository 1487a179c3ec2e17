import { replaceFile, statOrNothing } from "../base/files.ts";
import { parseObject, stringAt } from "../base/text/json.ts";
import { tighten } from "../store/private_files.ts";

/** The pair with which hail signs its pushes, in base64url. A subscription takes pushes from one key only. */
export interface VapidKey {
  readonly publicKey: string;
  readonly privateKey: string;
}

function storedKey(path: string): VapidKey | undefined {
  if (!statOrNothing(path)) return undefined;
  tighten(path, 0o600);
  const stored = parseObject(Deno.readTextFileSync(path));
  const [publicKey, privateKey] = [stringAt(stored, "publicKey"), stringAt(stored, "privateKey")];
  return publicKey && privateKey ? { publicKey, privateKey } : undefined;
}

async function newKey(): Promise<VapidKey> {
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  const point = new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey));
  const { d } = await crypto.subtle.exportKey("jwk", pair.privateKey);
  return { publicKey: point.toBase64({ alphabet: "base64url", omitPadding: true }), privateKey: d! };
}

/** The key in hail's home, made on first use. Only the daemon calls this. A page that finds a new key subscribes anew. */
export async function vapidKey(home: string): Promise<VapidKey> {
  const path = `${home}/push.key`;
  const stored = storedKey(path);
  if (stored) return stored;
  const made = await newKey();
  // Another request may have made one meanwhile.
  if (!storedKey(path)) replaceFile(path, new TextEncoder().encode(JSON.stringify(made)));
  return storedKey(path) ?? made;
}
