// The daemon's endpoint on Windows, where Deno has no Unix sockets. Any user can connect to a loopback port, or
// take it once it is free. So each side first sends its own secret, from a file that only the owner can read.

import { pause, settlesWithin } from "../base/async.ts";
import { removeIfPresent, replaceFile } from "../base/files.ts";
import { sha256 } from "../base/text/sha256.ts";
import { randomHex } from "../base/text/short_ids.ts";

const LOOPBACK = "127.0.0.1";
const SECRET_LENGTH = 64;
const SECRET_LIMIT_MS = 5000;

interface Address {
  readonly port: number;
  readonly clientSecret: string;
  readonly daemonSecret: string;
}

export interface Listening extends AsyncIterable<Deno.Conn> {
  close(): void;
}

/** Not the lock's file, which Windows lets nobody else read while it is locked. */
export function addressPath(home: string, name = "daemon"): string {
  return `${home}/${name}.address`;
}

async function readSecret(socket: Deno.Conn): Promise<string> {
  const bytes = new Uint8Array(SECRET_LENGTH);
  let size = 0;
  for (let read; size < bytes.length && (read = await socket.read(bytes.subarray(size)));) size += read;
  return new TextDecoder().decode(bytes);
}

/** Compares hashes, so that the time taken says nothing of the secret. */
async function receivesSecret(socket: Deno.Conn, secret: string): Promise<boolean> {
  const said = readSecret(socket).catch(() => "");
  return await settlesWithin(said, SECRET_LIMIT_MS) && sha256(await said) === sha256(secret);
}

function sendsSecret(socket: Deno.Conn, secret: string): Promise<boolean> {
  return socket.write(new TextEncoder().encode(secret)).then((size) => size === SECRET_LENGTH, () => false);
}

/** Throws unless the daemon that wrote the file at `path` answers. */
export async function connectOverLoopback(path: string): Promise<Deno.Conn> {
  const { port, clientSecret, daemonSecret }: Address = JSON.parse(Deno.readTextFileSync(path));
  const socket = await Deno.connect({ hostname: LOOPBACK, port });
  if (await sendsSecret(socket, clientSecret) && await receivesSecret(socket, daemonSecret)) return socket;
  socket.close();
  throw new Error(`port ${port} is not the daemon's`);
}

/** Writes its address to `path`, and yields only the connections that have read it. */
export function listenOnLoopback(path: string): Listening {
  const listener = Deno.listen({ hostname: LOOPBACK, port: 0 });
  const [clientSecret, daemonSecret] = [randomHex(SECRET_LENGTH), randomHex(SECRET_LENGTH)];
  const address: Address = { port: listener.addr.port, clientSecret, daemonSecret };
  try {
    removeIfPresent(path);
    replaceFile(path, new TextEncoder().encode(JSON.stringify(address)));
  } catch (error) {
    listener.close();
    throw error;
  }
  const unverified = new Set<Deno.Conn>();
  const closed = new AbortController();
  const admitted = new ReadableStream<Deno.Conn>({
    async start(queue) {
      const verify = async (socket: Deno.Conn): Promise<void> => {
        const isOwner = await receivesSecret(socket, clientSecret) && await sendsSecret(socket, daemonSecret);
        if (!unverified.delete(socket)) return;
        if (isOwner) queue.enqueue(socket);
        else socket.close();
      };
      while (!closed.signal.aborted) {
        // Another user can make this fail, by resetting a connection or by opening too many.
        const socket = await listener.accept().catch(() => pause(50, closed.signal));
        if (!socket) continue;
        unverified.add(socket);
        // Not awaited, so that a silent peer holds nobody up.
        verify(socket);
      }
      for (const socket of unverified) socket.close();
      unverified.clear();
      queue.close();
    },
  });
  return {
    [Symbol.asyncIterator]: () => admitted.values(),
    close() {
      closed.abort();
      listener.close();
    },
  };
}
