// Bundles hail so that an ask reads one large file, and everything else is read only when it is used.

import { cpSync, existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { runDeno } from "./run_deno.ts";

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
  for (const path of globSync(`${copy}/**/*.ts`)) {
    for (const [, target] of Deno.readTextFileSync(path).matchAll(DYNAMIC_IMPORT)) {
      entries.add(join(dirname(path), target!));
    }
  }
  const imports = ASK_PATH.map((path) => `import ${JSON.stringify(`${copy}/${path}`)};\n`).join("");
  for (const entry of entries) Deno.writeTextFileSync(entry, imports, { append: true });
}

/** Deno reads at start-up every file that an `import()` names outright, so the names are made expressions. */
function hideLazyImports(folder: string): void {
  for (const path of globSync(`${folder}/*.js`)) {
    // An import that names no chunk is in the text of the phone page.
    const hide = (call: string, name: string): string =>
      existsSync(join(folder, name)) ? `import(String("${name}"))` : call;
    Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace(DYNAMIC_IMPORT, hide));
  }
}

/** For the CommonJS libraries, the bundler makes `require` in a chunk that every start reads. That takes 20 ms. */
function deferRequire(folder: string): void {
  const eager = /import\{createRequire as (\w+)\} from "node:module";var ([\w$]+)=\1\(import\.meta\.url\);/;
  const lazy = 'var $2=(name)=>process.getBuiltinModule("node:module").createRequire(import.meta.url)(name);';
  for (const path of globSync(`${folder}/*.js`)) {
    const code = Deno.readTextFileSync(path).replace(eager, lazy);
    if (/from ?"node:module"/.test(code)) throw new Error(`${path} would load node:module at every start.`);
    Deno.writeTextFileSync(path, code);
  }
}

/**
 * Discord's client imports undici, but under Deno makes its requests with `fetch`. Compiling undici would take
 * the daemon past 100 MB, so the names that the client imports are given by the runtime's own.
 */
function standInForUndici(folder: string): void {
  for (const path of globSync(`${folder}/*.js`)) {
    Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replaceAll('from"undici"', 'from"./undici.js"'));
  }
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
    const { success, said } = await runDeno(
      ...["bundle", "--quiet", "--minify", "--code-splitting", "--frozen-lockfile"],
      ...LEFT_OUT.map((name) => `--external=${name}`),
      ...["--config", `${copy}/deno.json`, "--outdir", folder, `${copy}/mod.ts`],
    );
    if (!success) throw new Error(`The bundle failed:\n${said}`);
    hideLazyImports(folder);
    deferRequire(folder);
    standInForUndici(folder);
  } finally {
    Deno.removeSync(copy, { recursive: true });
  }
}
