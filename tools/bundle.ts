// Bundles hail so that an ask reads one large file, and everything else is read only when it is used.

import { cpSync, existsSync, globSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SourcePlace } from "../src/cli/source_places.ts";
import { runDeno } from "./run_deno.ts";
import { readSourcePlaces } from "./source_places.ts";

const SOURCES = ["mod.ts", "deno.json", "deno.lock", "src", "presets", "integrations", "scripts/install"];
const ASK_PATH = ["src/cli/main.ts"];
/** undici has a stand-in. The others are never loaded, since the keyboard screen runs React in production. */
const LEFT_OUT = ["undici", "react-devtools-core", "*.development.js"];
const DYNAMIC_IMPORT = /\bimport\("(\.[^"]+)"\)/g;

/**
 * The bundler makes a chunk for each set of lazy modules that share some code, which would cut the ask path
 * into dozens of files. If every lazy module imports all of that path, it is shared by all and stays whole.
 */
function keepAskPathWhole(copy: string): void {
  const entries = new Set([`${copy}/mod.ts`]);
  // The files of integrations/ are embedded as text, and must stay as they are.
  for (const path of globSync([`${copy}/mod.ts`, `${copy}/src/**/*.ts`])) {
    for (const [, target] of Deno.readTextFileSync(path).matchAll(DYNAMIC_IMPORT)) {
      entries.add(join(dirname(path), target!));
    }
  }
  const imports = ASK_PATH.map((path) => `import ${JSON.stringify(`${copy}/${path}`)};\n`).join("");
  for (const entry of entries) Deno.writeTextFileSync(entry, imports, { append: true });
}

/** A line of a bundled file. */
interface Line {
  readonly code: string;
  readonly places: readonly SourcePlace[];
}

/** Replaces every match, and moves the places that come after it. */
function replaced(
  { code, places }: Line,
  pattern: RegExp,
  replace: (match: RegExpExecArray) => string,
): Line {
  for (const match of [...code.matchAll(pattern)].reverse()) {
    const [text, end] = [replace(match), match.index + match[0].length];
    code = code.slice(0, match.index) + text + code.slice(end);
    places = places.map((
      [column, place],
    ) => [column < end ? column : column + text.length - match[0].length, place]);
  }
  return { code, places };
}

/** Deno reads at start-up every file that an `import()` names outright, so the names are made expressions. */
function hideLazyImports(line: Line, folder: string): Line {
  // An import that names no chunk is in the text of the phone page.
  return replaced(
    line,
    DYNAMIC_IMPORT,
    ([call, name]) => existsSync(join(folder, name!)) ? `import(String("${name}"))` : call,
  );
}

/** For the CommonJS libraries, the bundler makes `require` in a chunk that every start reads. That takes 20 ms. */
function deferRequire(line: Line): Line {
  const eager = /import\{createRequire as (\w+)\} from "node:module";var ([\w$]+)=\1\(import\.meta\.url\);/g;
  const lazy = '(name)=>process.getBuiltinModule("node:module").createRequire(import.meta.url)(name)';
  const deferred = replaced(line, eager, ([, , name]) => `var ${name}=${lazy};`);
  if (/from ?"node:module"/.test(deferred.code)) {
    throw new Error("A chunk would load node:module at every start.");
  }
  return deferred;
}

/**
 * Discord's client imports undici, but under Deno makes its requests with `fetch`. Compiling undici would take
 * the daemon past 100 MB, so the names that the client imports are given by the runtime's own.
 */
function standInForUndici(line: Line): Line {
  return replaced(line, /from"undici"/g, () => 'from"./undici.js"');
}

/** Makes those changes in each file, and puts one table of places in the stead of the source maps. */
function finish(folder: string): void {
  const places: Record<string, (readonly SourcePlace[])[]> = {};
  for (const path of globSync(`${folder}/*.js`)) {
    const mapped = readSourcePlaces(Deno.readTextFileSync(`${path}.map`));
    Deno.removeSync(`${path}.map`);
    const lines = Deno.readTextFileSync(path).split("\n").map((code, i) =>
      standInForUndici(deferRequire(hideLazyImports({ code, places: mapped[i] ?? [] }, folder)))
    );
    Deno.writeTextFileSync(path, lines.map(({ code }) => code).join("\n"));
    places[basename(path)] = lines.map(({ places }) => places);
  }
  const [table] = globSync(`${folder}/source_places-*.js`);
  Deno.writeTextFileSync(
    table!,
    `export const SOURCE_PLACES=JSON.parse(${JSON.stringify(JSON.stringify(places))});\n`,
  );
  Deno.writeTextFileSync(
    `${folder}/undici.js`,
    "export const { FormData, Headers, fetch: request } = globalThis;\n",
  );
}

/** Writes `mod.js` and its chunks into `folder`. */
export async function bundle(folder: string): Promise<void> {
  const copy = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "hail-bundle-" }));
  try {
    for (const path of SOURCES) cpSync(path, `${copy}/${path}`, { recursive: true });
    keepAskPathWhole(copy);
    const flags = ["--quiet", "--minify", "--code-splitting", "--sourcemap=external", "--frozen-lockfile"];
    const externals = LEFT_OUT.map((name) => `--external=${name}`);
    const paths = ["--config", `${copy}/deno.json`, "--outdir", folder, `${copy}/mod.ts`];
    const { success, said } = await runDeno("bundle", ...flags, ...externals, ...paths);
    if (!success) throw new Error(`The bundle failed:\n${said}`);
    finish(folder);
  } finally {
    Deno.removeSync(copy, { recursive: true });
  }
}
