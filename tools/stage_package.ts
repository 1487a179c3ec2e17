// The copy of hail that goes to JSR. JSR refuses text imports, and `deno publish` rewrites the imports of every
// script that it packs, even one that hail only installs. So each such file becomes a module of one string.

import { dirname } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import { moduleGraph, pathIn } from "./module_graph.ts";

/** After an asset's own name, the name of its module. */
export const ASSET_SUFFIX = ".text.js";

function stagedManifest(): object {
  const { name, version, license, exports, imports, permissions, compilerOptions } = manifest;
  // The paths among them are types for the extensions, which are text here.
  const packages = Object.fromEntries(Object.entries(imports).filter(([, to]) => !to.startsWith(".")));
  const publish = { exclude: ["deno.lock"] };
  return { name, version, license, exports, imports: packages, permissions, compilerOptions, publish };
}

function importAsModule(code: string, specifier: string, path: string): string {
  const statement = new RegExp(`"${RegExp.escape(specifier)}"\\s+with\\s+\\{\\s*type: "text",?\\s*\\}`, "g");
  if (!statement.test(code)) throw new Error(`${path} must import ${specifier} with a static import.`);
  return code.replace(statement, () => `"${specifier}${ASSET_SUFFIX}"`);
}

/** Writes into `folder` the files of the checkout `root` that `mod.ts` reaches. */
export async function stagePackage(root: string, folder: string): Promise<void> {
  const read = (path: string) => Deno.readTextFileSync(`${root}/${path}`);
  const write = (path: string, text: string) => {
    Deno.mkdirSync(dirname(`${folder}/${path}`), { recursive: true });
    Deno.writeTextFileSync(`${folder}/${path}`, text);
  };
  for (const { specifier, kind, error, dependencies = [] } of await moduleGraph(root, "--frozen-lockfile")) {
    if (error) throw new Error(error);
    if (!specifier.startsWith("file:") || kind === "external") continue;
    const path = pathIn(root, specifier);
    let code = read(path);
    for (const asset of dependencies.filter(({ assertionType }) => assertionType === "text")) {
      const source = pathIn(root, asset.code!.specifier!);
      write(source + ASSET_SUFFIX, `export default ${JSON.stringify(read(source))};\n`);
      code = importAsModule(code, asset.specifier, path);
    }
    write(path, code);
  }
  for (const path of ["README.md", "LICENSE", "deno.lock"]) write(path, read(path));
  write("deno.json", `${JSON.stringify(stagedManifest(), null, 2)}\n`);
}
