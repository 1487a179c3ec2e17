import { relative } from "node:path";
import { fileURLToPath } from "node:url";

export interface GraphImport {
  /** As the importing file spells it. */
  readonly specifier: string;
  readonly code?: { readonly specifier?: string; readonly error?: string };
  /** The `type` of its import attributes. */
  readonly assertionType?: string;
}

/** A module of `deno info --json`. A file that is only imported as text is `external`. */
export interface GraphModule {
  readonly specifier: string;
  readonly kind?: string;
  readonly error?: string;
  readonly dependencies?: readonly GraphImport[];
}

/** Every module that `mod.ts` in `folder` reaches, by types and lazy imports too. */
export async function moduleGraph(folder: string, ...flags: string[]): Promise<GraphModule[]> {
  const options = { args: ["info", "--json", ...flags, "mod.ts"], cwd: folder };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  if (!success) throw new Error(`deno info failed:\n${new TextDecoder().decode(stderr)}`);
  return JSON.parse(new TextDecoder().decode(stdout)).modules;
}

export function pathIn(folder: string, fileUrl: string): string {
  return relative(Deno.realPathSync(folder), fileURLToPath(fileUrl));
}
