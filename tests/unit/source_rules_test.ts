import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/machine.ts";
import { locate, needs } from "../support/programs.ts";

/** From the top. A folder imports only from those after it. */
const FACES = ["cli", "library", "tui", "mcp", "daemon", "web"];
const FOLDERS = [
  ...FACES,
  "setup",
  "feeds",
  "missions",
  "live",
  "calls",
  "decisions",
  "core",
  "agents",
  "messengers",
  "ipc",
  "http",
  "runner",
  "store",
  "config",
  "base",
];

const sources = new Map(
  globSync("**/*.ts", { cwd: `${ROOT}/src` }).map((
    path,
  ) => [path, Deno.readTextFileSync(`${ROOT}/src/${path}`)]),
);
const layerOf = (path: string) => FOLDERS.indexOf(path.split("/")[0]);

function importsOf(path: string, pattern: RegExp) {
  const targets = [...sources.get(path)!.matchAll(pattern)].map(([, target]) => join(dirname(path), target));
  return targets.filter((target) => sources.has(target));
}

Deno.test("imports, dynamic ones too, follow a strict order of folders", () => {
  for (const path of sources.keys()) {
    assert.notEqual(layerOf(path), -1, `${path} is in no layer`);
    for (const target of importsOf(path, /(?:from |import\()"(\.[^"]+)"/g)) {
      assert.ok(layerOf(target) >= layerOf(path), `${path} imports ${target}`);
    }
  }
});

Deno.test("imports never form a circle", () => {
  const cleared = new Set<string>();
  function visit(path: string, trail: string[]) {
    assert.ok(!trail.includes(path), [...trail, path].join(" → "));
    if (cleared.has(path)) return;
    for (const target of importsOf(path, /(?:from |import\()"(\.[^"]+)"/g)) visit(target, [...trail, path]);
    cleared.add(path);
  }
  for (const path of sources.keys()) visit(path, []);
});

Deno.test("only faces print, nothing but the entry point exits, and only the runner starts processes", () => {
  for (const [path, text] of sources) {
    assert.doesNotMatch(text, /Deno\.(exit|env)\b|console\./, path);
    if (layerOf(path) >= FACES.length) assert.doesNotMatch(text, /Deno\.std(in|out|err)/, path);
    if (!path.startsWith("runner/")) {
      assert.doesNotMatch(text, /Deno\.(Command|spawn|kill)|child_process/, path);
    }
  }
});

Deno.test("every source file is reached from the entry point", () => {
  const entry = Deno.readTextFileSync(`${ROOT}/mod.ts`);
  const reached = new Set([...entry.matchAll(/"\.\/src\/([^"]+)"/g)].map(([, path]) => path));
  for (const path of reached) {
    for (const target of importsOf(path, /(?:from |import\()"(\.[^"]+)"/g)) reached.add(target);
  }
  assert.deepEqual([...sources.keys()].filter((path) => !reached.has(path)), []);
});

Deno.test("all SQL is in store/", () => {
  const statement = /\b[jJ]ournal(?:\(\))?\.(?:get|all|run|execute)\b|"node:sqlite"/;
  const fragment =
    /\b(?:SELECT|INSERT|UPDATE|DELETE FROM|WHERE|JOIN|PRAGMA|ORDER BY) [\w*($]|\bIS (?:NOT )?NULL\b/;
  const others = [...sources].filter(([path]) => !path.startsWith("store/"));
  assert.deepEqual(
    others.filter(([, text]) => statement.test(text) || fragment.test(text)).map(([path]) => path),
    [],
  );
});

Deno.test("only the entry points read the system's clock, and everything else is handed one", () => {
  const having = (pattern: RegExp) =>
    [...sources].filter(([, text]) => pattern.test(text)).map(([path]) => path).sort();
  assert.deepEqual(having(/\bSYSTEM_CLOCK\b/), [
    "cli/main.ts",
    "library/services.ts",
    "runner/system_clock.ts",
  ]);
  // A file's age is measured by the clock that dated the file.
  assert.deepEqual(having(/Date\.now\b|new Date\(\)|Temporal\.Now/), [
    "base/files.ts",
    "runner/system_clock.ts",
  ]);
});

Deno.test("no exported type name is defined twice", () => {
  const definitions = [...sources].flatMap(([path, text]) =>
    [...text.matchAll(/^export (?:abstract )?(?:type|interface|class|enum) (\w+)/gm)].map(([, name]) => ({
      name,
      path,
    }))
  );
  const byName = Map.groupBy(definitions, ({ name }) => name);
  assert.deepEqual([...byName.values()].filter(({ length }) => length > 1), []);
});

Deno.test("no source file has a `using` declaration, whose disposal the bundle's minifier may drop", () => {
  for (const [path, text] of sources) assert.doesNotMatch(text, /^\s*(?:await )?using \w+ =/m, path);
});

Deno.test("Ink and React are loaded only once the keyboard screen starts", () => {
  const users = sources.keys().filter((path) =>
    /^import (?!type)[^;]*"(?:ink|react)"/m.test(sources.get(path)!)
  );
  assert.deepEqual([...users], ["tui/drawing/display.ts"]);
  for (const [path, text] of sources) assert.doesNotMatch(text, /^import (?!type)[^;]*\/display\.ts"/m, path);
});

Deno.test("no source file is JSX, whose settings do not apply when hail is run from a URL", () => {
  assert.deepEqual(globSync("**/*.{tsx,jsx}", { cwd: `${ROOT}/src` }), []);
});

Deno.test("the shell scripts are POSIX sh", needs("shellcheck"), async () => {
  const args = ["--shell=sh", ...globSync(["src/**/*.sh", "scripts/*", "tests/**/*.sh"], { cwd: ROOT })];
  const { success, stdout } = await new Deno.Command(locate("shellcheck")!, { args, cwd: ROOT }).output();
  assert.ok(success, new TextDecoder().decode(stdout));
});

Deno.test("macOS's awk can parse every awk program", needs("original-awk"), async () => {
  const programs = globSync(["src/**/*.{sh,ts}", "presets/*.toml"], { cwd: ROOT }).flatMap((path) =>
    [...Deno.readTextFileSync(`${ROOT}/${path}`).matchAll(/\bawk (?:-[vF] (?:"[^"]*"|\S)+ )*'([^']*)'/g)]
      .map(([, program]) => ({ path, program }))
  );
  assert.ok(programs.length > 25, `only ${programs.length} were found`);
  for (const { path, program } of programs) {
    const args = [`BEGIN { exit } END { exit }\n${program}`];
    const { stderr } = await new Deno.Command(locate("original-awk")!, { args }).output();
    assert.equal(new TextDecoder().decode(stderr), "", path);
  }
});

Deno.test("help and Tab, which load every command, load no large library", () => {
  const loaded = new Set(importsOf("cli/index.ts", /import\("(\.[^"]+)"/g));
  for (const path of loaded) {
    for (const target of importsOf(path, /^import (?!type)[^;]*from "(\.[^"]+)"/gm)) loaded.add(target);
    for (const [, library] of sources.get(path)!.matchAll(/^import (?!type)[^;]*from "([^."][^"]*)"/gm)) {
      assert.match(library, /^(?:node:|smol-toml$|@noble\/hashes\/|uqr$)/, path);
    }
  }
});

Deno.test("the pages for contributors name only files that exist", () => {
  for (const page of ["docs/architecture.md", "CONTRIBUTING.md"]) {
    for (const [, path] of Deno.readTextFileSync(`${ROOT}/${page}`).matchAll(/`([\w.]+\/[a-z\d_./]*)`/g)) {
      if (/^(?:dist|\.tools|zod|grammy)\//.test(path)) continue;
      assert.ok(globSync([path, `src/${path}`], { cwd: ROOT }).length > 0, `${page} names ${path}`);
    }
  }
});
