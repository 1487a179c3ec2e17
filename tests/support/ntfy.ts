import { freePort } from "./free_port.ts";
import { jsonLines, type Machine } from "./machine.ts";
import { locate } from "./programs.ts";
import { until } from "./waiting.ts";

export async function startNtfy(machine: Machine, env = {}) {
  const address = `127.0.0.1:${freePort()}`;
  const config = machine.write("server.yml", "");
  const server = machine.spawn(locate("ntfy")!, ["serve", "--config", config, "--listen-http", address], {
    // A test that polls for a message would use up the default of 60 requests.
    env: { NTFY_VISITOR_REQUEST_LIMIT_BURST: "100000", ...env },
  });
  await until("ntfy listens", () => /Listening/.test(server.soFar.stderr));
  const url = `http://${address}`;
  await until(
    "ntfy answers",
    () => fetch(`${url}/v1/health`).then((response) => response.text(), () => false),
  );
  machine.configure({ ntfy: { url, topic: "alerts" } });
  return { url, received: async () => jsonLines(await (await fetch(`${url}/alerts/json?poll=1`)).text()) };
}
