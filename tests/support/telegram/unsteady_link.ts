import { connect, createServer, type Socket } from "node:net";
import type { Machine } from "../machine.ts";

/** `hung` loses all that is sent, with no error. A number is a delay in each direction, in milliseconds. */
export type LinkState = "sound" | "cut" | "hung" | number;

/** A relay in front of the fake Telegram. Its state befalls the polls alone, so that every question is posted. */
export async function startUnsteadyLink(machine: Machine, url: string) {
  const polls = new Set<{ isDead: boolean; end(): void }>();
  const sockets = new Set<Socket>();
  let state: LinkState = "sound";

  function relay(client: Socket, first: Uint8Array) {
    const server = connect(Number(new URL(url).port), "127.0.0.1");
    const poll = { isDead: false, end: () => [client, server].forEach((socket) => socket.destroy()) };
    const isPoll = /^POST \S+getUpdates/.test(new TextDecoder().decode(first));
    if (isPoll) polls.add(poll);
    if (isPoll && state === "cut") poll.end();
    poll.isDead = isPoll && state === "hung";
    const towards = (to: Socket) => {
      let last = Promise.resolve();
      return (data?: Uint8Array) => {
        const due = new Promise((resolve) => setTimeout(resolve, isPoll && Number(state) || 0));
        last = Promise.all([last, due]).then(() => {
          if (!poll.isDead && !to.destroyed) data ? to.write(data) : to.end();
        });
      };
    };
    const [up, down] = [towards(server), towards(client)];
    up(first);
    client.on("data", up).on("close", () => (polls.delete(poll), server.destroy()));
    server.on("data", down).on("close", () => down()).on("error", () => {});
  }

  const listener = createServer((client) => {
    sockets.add(client.on("error", () => {}).once("data", (first) => relay(client, first)));
  });
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  machine.defer(async () => {
    sockets.forEach((socket) => socket.destroy());
    await new Promise((resolve) => listener.close(resolve));
  });
  return {
    url: `http://127.0.0.1:${(listener.address() as { port: number }).port}`,
    /** A connection that has hung stays so, as when a router has forgotten it. */
    set(next: LinkState) {
      state = next;
      for (const poll of polls) {
        if (next === "cut") poll.end();
        poll.isDead ||= next === "hung";
      }
    },
  };
}
