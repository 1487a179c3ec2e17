import { connect, createServer, type Socket } from "node:net";

/** A TCP relay on loopback that can be slow, fall silent or break, as a network does. */
export async function startLink(toPort: number, roundTripMs = 0) {
  const sockets = new Set<Socket>();
  /** Those whose end the other side never learns of. */
  let stranded = new Set<Socket>();
  let isSilent = false;
  let isDown = false;
  let refusals = 0;
  /** What a frozen link has been given, and delivers once it thaws. */
  let held: (() => void)[] | undefined;

  function relay(from: Socket, to: Socket) {
    const later = (act: () => void) =>
      isSilent || held?.push(act) || (roundTripMs ? setTimeout(act, roundTripMs / 2) : act());
    sockets.add(from.setNoDelay());
    from.on("data", (data) => later(() => to.write(data)));
    from.on("close", () => stranded.has(from) || later(() => to.end()));
    from.on("error", () => {});
  }

  const server = createServer((client) => {
    if (isDown) {
      refusals++;
      return void client.destroy();
    }
    const upstream = connect(toPort, "127.0.0.1");
    relay(client, upstream);
    relay(upstream, client);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as { port: number }).port,
    cut,
    refusals: () => refusals,
    /** Cuts the link, and turns new connections away until `restore`. */
    takeDown() {
      isDown = true;
      cut();
    },
    /** The connections that are open now stay open on the far side when this one loses power. */
    strandFarEnds: () => void (stranded = new Set(sockets)),
    freeze: () => void (held ??= []),
    restore() {
      const late = held ?? [];
      [isDown, held] = [false, undefined];
      late.forEach((act) => act());
    },
    fallSilent: () => void (isSilent = true),
    async [Symbol.asyncDispose]() {
      cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
