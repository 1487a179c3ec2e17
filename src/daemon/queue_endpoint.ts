// The socket on which the queue's keeper takes offers. It is not the daemon's, since a queue needs no daemon.

import { orAfter, settlesBefore, until } from "../base/async.ts";
import { HailError, messageOf } from "../base/errors.ts";
import { stringAt } from "../base/text/json.ts";
import type { QueueOffer } from "../calls/tasks/dispatch.ts";
import { QueueKeeper } from "../calls/tasks/keeper.ts";
import { type Environment, isWindows } from "../config/environment.ts";
import { socketPathOf } from "../ipc/client.ts";
import { Connection } from "../ipc/connection.ts";
import { connectOverLoopback } from "../ipc/loopback.ts";
import type { Journal } from "../store/journal.ts";
import { isQueueKept, keeperLockPath } from "../store/queue.ts";
import { Endpoint } from "./endpoint.ts";

const OFFER_LIMIT_SECONDS = 20;

/** True once the keeper has taken the offer. Undefined if it was not there, or has left meanwhile. */
async function passOn(
  offer: QueueOffer,
  environment: Environment,
  signal: AbortSignal,
): Promise<true | undefined> {
  const path = socketPathOf(environment, "queue");
  const socket =
    await (isWindows(environment) ? connectOverLoopback(path) : Deno.connect({ transport: "unix", path }))
      .catch((error) => error instanceof Deno.errors.PermissionDenied ? Promise.reject(error) : undefined);
  if (!socket) return undefined;
  let problem: string | undefined;
  const connection = new Connection(socket, (answer, from) => {
    problem = stringAt(answer, "problem") ?? "";
    from.close();
  });
  connection.send(offer);
  await settlesBefore(connection.closed, signal);
  connection.close();
  if (problem) throw new HailError("other", problem);
  return problem === "" || undefined;
}

async function keep(keeper: QueueKeeper, endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  let isLeaving = false;
  endpoint.serve((frame, from) => {
    const client: Connection = from;
    // With no answer, the offer is made again to the next keeper.
    if (isLeaving) return client.close();
    try {
      // Only hail writes to this socket, which only its owner can reach.
      keeper.take(frame as unknown as QueueOffer);
      client.sendLast({});
    } catch (error) {
      client.sendLast({ problem: messageOf(error) });
    }
  }, () => {});
  await keeper.run(
    signal,
    async () => endpoint.isOwn && (await endpoint.restoreSocket().catch(() => {}), true),
  );
  isLeaving = true;
}

/** Has the home's keeper take the offer, and then calls `onTaken`. If there is none, it is that keeper until the queue is empty. */
export async function offerOrKeep(
  offer: QueueOffer,
  { journal, environment, signal }: { journal: Journal; environment: Environment; signal: AbortSignal },
  onTaken: () => void,
): Promise<void> {
  const place = { lockFile: keeperLockPath(journal.home), path: socketPathOf(environment, "queue") };
  const limit = orAfter(signal, OFFER_LIMIT_SECONDS);
  const taker = await until<true | Endpoint>(
    () =>
      isQueueKept(journal.home)
        ? passOn(offer, environment, limit)
        : Endpoint.claim(environment, limit, place),
    limit,
  );
  if (!taker) throw new HailError("temporary", "the process that keeps the queue does not answer.");
  if (taker === true) return onTaken();
  try {
    const keeper = new QueueKeeper(journal, environment);
    // Its file in running/ names the process, as a worker's does.
    void journal.locks.id;
    keeper.take(offer);
    onTaken();
    await keep(keeper, taker, signal);
  } finally {
    await taker.close();
  }
}
