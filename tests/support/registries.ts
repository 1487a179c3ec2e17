// Stand-ins for JSR and npm on loopback. Deno's own `publish` rewrites the bare specifiers and packs the files.

import { createHash } from "node:crypto";
import { existsSync, globSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { succeeds } from "./archives.ts";
import { buildVariables } from "./checkout.ts";
import { type Machine, ROOT } from "./machine.ts";

const TOKEN = "made-up";

type Answer = Response | undefined;

function serve(machine: Machine, handler: (path: string, request: Request) => Answer | Promise<Answer>) {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) =>
      await handler(decodeURIComponent(new URL(request.url).pathname), request) ??
        Response.json({ code: "notFound", message: request.url }, { status: 404 }),
  );
  machine.defer(() => server.shutdown());
  return `127.0.0.1:${server.addr.port}`;
}

/** Takes one upload, and serves exactly its files, which it keeps in `folder`. */
export function startJsr(machine: Machine) {
  const { name, version, exports } = manifest;
  const folder = `${machine.root}/published`;
  const api = "/api/scopes/hail/packages/cli";
  const host = serve(machine, async (path, request) => {
    if (path === api) return Response.json({});
    if (path === `${api}/versions/${version}` && request.headers.get("authorization") === `Bearer ${TOKEN}`) {
      Deno.mkdirSync(folder);
      await succeeds(machine.spawn("tar", ["-xzf", "-"], { cwd: folder, stdin: await request.bytes() }));
      return Response.json({ id: "1", status: "success", error: null });
    }
    if (!existsSync(folder)) return undefined;
    if (path === `/${name}/meta.json`) return Response.json({ versions: { [version]: {} } });
    if (path === `/${name}/${version}_meta.json`) {
      return Response.json({ exports: { ".": exports }, manifest: checksums(folder) });
    }
    const file = path.replace(`/${name}/${version}/`, `${folder}/`);
    return file !== path && existsSync(file) ? new Response(await Deno.readFile(file)) : undefined;
  });
  const JSR_URL = `http://${host}/`;
  const publish = (...flags: string[]) =>
    machine.spawn(Deno.execPath(), ["publish", "--allow-dirty", "--token", TOKEN, ...flags], {
      cwd: ROOT,
      env: { ...buildVariables(), JSR_URL },
      limitMs: 600_000,
    });
  return { JSR_URL, packageUrl: `${JSR_URL}${name}/${version}`, folder, publish };
}

export function filesIn(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    Deno.statSync(`${folder}/${path}`).isFile
  );
}

function checksums(folder: string) {
  return Object.fromEntries(
    filesIn(folder).map((path) => {
      const bytes = Deno.readFileSync(`${folder}/${path}`);
      return [`/${path}`, {
        size: bytes.length,
        checksum: `sha256-${createHash("sha256").update(bytes).digest("hex")}`,
      }];
    }),
  );
}

/** Serves the packages in deno.lock from the suite's cache, to a Deno whose own cache starts empty. */
export async function startNpm(machine: Machine) {
  const info = machine.spawn(Deno.execPath(), ["info", "--json"], { env: buildVariables() });
  const { npmCache } = JSON.parse(await succeeds(info));
  const locked = Object.keys(JSON.parse(machine.read(`${ROOT}/deno.lock`)).npm);
  const cached = (name: string, version: string) => globSync(`${npmCache}/*/${name}/${version}`)[0];

  const host: string = serve(machine, async (path) => {
    const [, name, wanted] = /^\/(.*?)(?:\/-\/(.*)\.tgz)?$/.exec(path)!;
    if (wanted) {
      const args = ["-c", 'tar -cf - "$0" | gzip -1', wanted];
      return new Response(
        (await new Deno.Command("sh", { args, cwd: dirname(cached(name, wanted)) }).output()).stdout,
      );
    }
    const versions = locked.filter((key) => key.startsWith(`${name}@`))
      .map((key) => key.slice(name.length + 1).split("_")[0])
      .filter((version) => cached(name, version))
      .map((version) => [version, {
        ...JSON.parse(machine.read(`${cached(name, version)}/package.json`)),
        dist: { tarball: `http://${host}/${name}/-/${version}.tgz` },
      }]);
    if (versions.length === 0) return undefined;
    return Response.json({ name, versions: Object.fromEntries(versions), "dist-tags": {} });
  });
  return { DENO_DIR: `${machine.root}/deno`, NPM_CONFIG_REGISTRY: `http://${host}/` };
}
