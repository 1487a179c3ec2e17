import { connect, createServer, type Socket } from "node:net";

/** A TCP relay on loopback that can be slow, fall silent or break, as a network does. */
export async function startLink(toPort: number, roundTripMs = 0) {
  const sockets = new Set<Socket>();
  let isSilent = false;

  function relay(from: Socket, to: Socket) {
    const later = (act: () => void) => isSilent || (roundTripMs ? setTimeout(act, roundTripMs / 2) : act());
    sockets.add(from.setNoDelay());
    from.on("data", (data) => later(() => to.write(data)));
    from.on("close", () => later(() => to.end()));
    from.on("error", () => {});
  }

  const server = createServer((client) => {
    const upstream = connect(toPort, "127.0.0.1");
    relay(client, upstream);
    relay(upstream, client);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as { port: number }).port,
    cut,
    fallSilent: () => void (isSilent = true),
    async [Symbol.asyncDispose]() {
      cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
