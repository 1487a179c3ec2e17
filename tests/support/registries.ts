// Stand-ins for JSR and npm on loopback. Deno's own `publish` rewrites the bare specifiers and packs the files.

import { createHash } from "node:crypto";
import { existsSync, globSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { moduleGraph } from "../../tools/module_graph.ts";
import { succeeds } from "./archives.ts";
import { buildVariables } from "./checkout.ts";
import { type Machine, ROOT } from "./machine.ts";

const TOKEN = "made-up";

type Answer = Response | undefined;

export function serve(
  machine: Machine,
  handler: (path: string, request: Request) => Answer | Promise<Answer>,
) {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) =>
      await handler(decodeURIComponent(new URL(request.url).pathname), request) ??
        Response.json({ code: "notFound", message: request.url }, { status: 404 }),
  );
  machine.defer(() => server.shutdown());
  return `127.0.0.1:${server.addr.port}`;
}

const MAX_PACKAGE_BYTES = 20 * 1024 * 1024;
const BANNED_SYNTAX =
  /^(?:declare global|declare module "|export as namespace|export =|\/\/\/ <reference (?:lib|no-default-lib))/m;

/** Why JSR's server would refuse these files, by the checks of its api/src/analysis.rs and tarball.rs. */
async function refusalOf(folder: string) {
  const files = filesIn(folder);
  if (new Set(files.map((path) => path.toLowerCase())).size < files.length) return "duplicate path";
  if (files.reduce((sum, path) => sum + Deno.statSync(`${folder}/${path}`).size, 0) > MAX_PACKAGE_BYTES) {
    return "package too large";
  }
  // The server has no import map, and fetches no dependency.
  const graph = await moduleGraph(folder, "--no-config", "--no-lock", "--no-npm", "--no-remote");
  for (const { specifier, kind, error, dependencies = [] } of graph) {
    if (/^(node:|npm:\/?.+@\d)/.test(specifier)) continue;
    if (!specifier.startsWith("file:")) return `invalid external import: ${specifier}`;
    const problem = error ??
      dependencies.map(({ code, assertionType = "json" }) =>
        assertionType === "json"
          ? code?.error
          : `The import attribute type of "${assertionType}" is unsupported.`
      ).find(Boolean);
    if (problem) return `failed to build module graph: ${problem}`;
    if (kind === "esm" && BANNED_SYNTAX.test(Deno.readTextFileSync(new URL(specifier)))) {
      return `modifying global types is not allowed: ${specifier}`;
    }
  }
}

/** Takes one good upload, and serves exactly its files, which it keeps in `folder`. */
export function startJsr(machine: Machine) {
  const { name, version, exports } = manifest;
  const folder = `${machine.root}/published`;
  const api = "/api/scopes/hail/packages/cli";
  // JSR dates each version, and Deno passes over one that is less than a day old.
  const release: { createdAt?: Date } = {};
  const host = serve(machine, async (path, request) => {
    if (path === api) return Response.json({});
    if (path === `${api}/versions/${version}` && request.headers.get("authorization") === `Bearer ${TOKEN}`) {
      const upload = Deno.makeTempDirSync({ dir: machine.root });
      await succeeds(machine.spawn("tar", ["-xzf", "-"], { cwd: upload, stdin: await request.bytes() }));
      const message = await refusalOf(upload);
      if (message) return Response.json({ id: "1", status: "failure", error: { code: "refused", message } });
      Deno.renameSync(upload, folder);
      release.createdAt = new Date();
      return Response.json({ id: "1", status: "success", error: null });
    }
    if (!release.createdAt) return undefined;
    if (path === `/${name}/meta.json`) return Response.json({ versions: { [version]: release } });
    if (path === `/${name}/${version}_meta.json`) {
      return Response.json({ exports: { ".": exports }, manifest: checksums(folder) });
    }
    const file = path.replace(`/${name}/${version}/`, `${folder}/`);
    return file !== path && existsSync(file) ? new Response(await Deno.readFile(file)) : undefined;
  });
  const JSR_URL = `http://${host}/`;
  /** Runs a command that takes the flags of `deno publish`. */
  const publish = ([program, ...args]: string[], cwd = ROOT) =>
    machine.spawn(program, [...args, "--token", TOKEN], {
      cwd,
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
