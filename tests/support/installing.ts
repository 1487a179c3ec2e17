import { Machine, ROOT } from "./machine.ts";
import type { Script } from "./model_server.ts";
import { REAL_AGENTS, type RealAgentName, setUpRealAgent } from "./real_agents.ts";

/** A machine that has the real programs, set up for a model that no test here should reach. */
export function machineWith(...names: RealAgentName[]) {
  const machine = new Machine();
  for (const name of names) setUpRealAgent(name, machine, () => ({ status: 500, message: "Not expected." }));
  return machine;
}

/** Every folder, link and file under `folder`, with each file's mode and bytes. Deno's own cache is left out. */
export function snapshot(folder: string, prefix = ""): Record<string, string> {
  const entries = [...Deno.readDirSync(folder)].filter(({ name }) => name !== ".cache");
  return Object.assign(
    {},
    ...entries.map(({ name, isDirectory, isSymlink }) => {
      const path = `${folder}/${name}`;
      if (isDirectory) return { [prefix + name]: "folder", ...snapshot(path, `${prefix}${name}/`) };
      if (isSymlink) return { [prefix + name]: `link to ${Deno.readLinkSync(path)}` };
      return {
        [prefix + name]: `${Deno.statSync(path).mode!.toString(8)} ${Deno.readFileSync(path).toBase64()}`,
      };
    }),
  );
}

/** As `setUpRealAgent`. The function that it returns gives all that the model was sent, system prompt included. */
export function setUpOverheardAgent(name: RealAgentName, host: Machine, script: Script) {
  const model = setUpRealAgent(name, host, script);
  let told = "";
  const relay = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, search } = new URL(request.url);
    const body = request.body && await request.text();
    told += body ?? "";
    const response = await fetch(model.url + pathname + search, {
      method: request.method,
      headers: request.headers,
      body,
    });
    return new Response(await response.bytes(), response);
  });
  host.defer(() => relay.shutdown());
  const files = REAL_AGENTS[name].config(`http://127.0.0.1:${relay.addr.port}`);
  for (const [path, text] of Object.entries(files)) host.write(path, text);
  return () => told;
}

export const SKILL = Deno.readTextFileSync(`${ROOT}/integrations/plugin/skills/hail/SKILL.md`);
