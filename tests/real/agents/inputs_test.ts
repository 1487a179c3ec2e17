// Long: images, PDFs and schemas, with each real agent.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { exactValue } from "../../../src/base/text/json.ts";
import { pdf, png, VERDICT_SCHEMA } from "../../support/attachments.ts";
import { Machine } from "../../support/machine.ts";
import type { ModelRequest, Script } from "../../support/model_server.ts";
import { needs } from "../../support/programs.ts";
import { type RealAgentName, setUpRealAgent } from "../../support/real_agents.ts";
import { startSshd } from "../../support/sshd.ts";
import { until } from "../../support/waiting.ts";

const [SHOT, OTHER, PAPER] = [png(1), png(2), pdf()];
const FITTING = '{"verdict": "ship", "id": 12345678901234567890}';
const LONG = { limitMs: 300_000 };

const holds = ({ body }: ModelRequest, file: Uint8Array) => body!.includes(file.toBase64());

function editJson(host: Machine, path: string, change: (config) => void) {
  const config = JSON.parse(host.read(path));
  change(config);
  host.write(path, JSON.stringify(config));
}

/** Declares that `scripted-model` sees images, and that `other-model` does not. */
const GIVE_SIGHT: Partial<Record<RealAgentName, (host: Machine) => void>> = {
  opencode: (host) =>
    editJson(host, ".config/opencode/opencode.json", ({ provider }) => {
      provider.scripted.models["scripted-model"].modalities = {
        input: ["text", "image", "pdf"],
        output: ["text"],
      };
    }),
  pi: (host) =>
    editJson(
      host,
      ".pi/agent/models.json",
      ({ providers }) => providers.scripted.models[0].input = ["text", "image"],
    ),
  hermes: (host) =>
    host.write(
      ".hermes/config.yaml",
      `${
        host.read(".hermes/config.yaml")
      }providers: {custom: {models: {scripted-model: {supports_vision: true}}}}\n`,
    ),
};

/** `peer` is the agent, on `host`. Its model says what `model.next` gives. */
function setUp(name: RealAgentName, machine: Machine, host = machine, settings = {}) {
  const { requests } = setUpRealAgent(name, host, (request) => model.next(request));
  const model = { requests, next: (() => ({ text: "Seen." })) as Script };
  GIVE_SIGHT[name]?.(host);
  host.write("project/file", "");
  const peer = { preset: name, cwd: "~/project", ...host !== machine && { host: "box" }, ...settings };
  machine.configure({ agents: { peer } });
  // No name tells the type.
  for (const [path, bytes] of Object.entries({ "my shot": SHOT, "other.txt": OTHER, "paper.png": PAPER })) {
    machine.write(path, bytes);
  }
  machine.write("verdict.json", JSON.stringify(VERDICT_SCHEMA));
  return model;
}

const untilNoFileIsLeft = (host: Machine) =>
  until("the files are removed", () => globSync(`${host.root}/tmp/hail-files-*`).length === 0);

const PROGRAMS = [
  { name: "opencode", files: ["other.txt", "paper.png"], blind: "scripted/other-model" },
  { name: "pi", files: ["other.txt"], blind: "other-model" },
  { name: "hermes", files: [], blind: "other-model" },
] as const;

for (const { name, files, blind } of PROGRAMS) {
  Deno.test(
    `real ${name} shows its model the files, and corrects its JSON in that conversation`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const model = setUp(name, machine);
      model.next = ({ assistantText }) => ({
        text: assistantText ? `Sure:\n\`\`\`json\n${FITTING}\n\`\`\`` : "Ship it.",
      });
      const flags = ["--schema=verdict.json", ...files.flatMap((file) => ["--context", file])];
      assert.equal(await machine.ok(["peer", ...flags, "Judge this"], { stdin: SHOT, ...LONG }), FITTING);
      const [first, second, ...others] = model.requests;
      assert.deepEqual(others, []);
      for (const file of [SHOT, ...files.map((path) => Deno.readFileSync(machine.path(path)))]) {
        assert.ok(holds(first, file));
      }
      assert.ok(first.userText.includes(JSON.stringify(VERDICT_SCHEMA)));
      assert.match(second.assistantText, /Ship it\./);
      assert.match(second.userText, /does not fit the schema/);
      // Hermes keeps only the text of a conversation, so its follow-up must bring the image again.
      if (name === "hermes") await machine.ok(["peer", "-c", "And the corner?"], LONG);
      assert.ok(holds(model.requests.at(-1)!, SHOT), "the resumed conversation has the image");
      await untilNoFileIsLeft(machine);
    },
  );

  Deno.test(`real ${name} is refused an image that its model does not take`, needs(name), async () => {
    await using machine = new Machine();
    const model = setUp(name, machine);
    const args = ["peer", "--model", blind, "--context", "my shot", "What is this?"];
    await machine.fails(6, args, /peer could not start: .*its model other-model.*--model/, LONG);
    assert.deepEqual(model.requests, []);
    await untilNoFileIsLeft(machine);
  });
}

Deno.test(
  "real pi is refused an image that it cannot read, or is set to keep back",
  needs("pi"),
  async () => {
    await using machine = new Machine();
    const model = setUp("pi", machine);
    const broken = png(4).fill(7, 40, 5000);
    await machine.fails(6, ["peer", "What is this?"], /cannot read the image/, { stdin: broken, ...LONG });
    editJson(machine, ".pi/agent/settings.json", (settings) => settings.images = { blockImages: true });
    await machine.fails(6, ["peer", "What is this?"], /blockImages/, { stdin: SHOT, ...LONG });
    assert.deepEqual(model.requests, []);
  },
);

Deno.test("real pi gets an image over SSH, in its sandbox", needs("pi", "sshd", "bwrap"), async () => {
  await using machine = new Machine();
  const { far } = await startSshd(machine);
  const model = setUp("pi", machine, far, { sandbox: true });
  assert.equal(
    await machine.ok(["peer", "--mode=advice", "--context", "my shot", "What is this?"], LONG),
    "Seen.",
  );
  assert.ok(holds(model.requests[0], SHOT));
  await untilNoFileIsLeft(far);
});

Deno.test(
  "real copilot gets an image in advice, and keeps it for the correction",
  needs("copilot"),
  async () => {
    await using machine = new Machine();
    const model = setUp("copilot", machine);
    model.next = ({ assistantText }) => ({ text: assistantText ? FITTING : "Ship it." });
    const args = ["peer", "--mode=advice", "--schema=verdict.json", "Judge this"];
    assert.equal(await machine.ok(args, { stdin: SHOT, ...LONG }), FITTING);
    assert.deepEqual(model.requests.map((request) => holds(request, SHOT)), [true, true]);
    await machine.fails(2, ["peer", "--context=paper.png", "Read this"], /is a PDF, and hail has no way/);
    await untilNoFileIsLeft(machine);
  },
);

Deno.test(
  "real gemini is refused an image by its own preset, and gets it over ACP",
  needs("gemini"),
  async () => {
    await using machine = new Machine();
    const model = setUp("gemini", machine);
    const acp = { preset: "acp", command: "gemini --acp --skip-trust", cwd: "~/project" };
    machine.configure({ agents: { peer: { preset: "gemini" }, acp } });
    await machine.fails(2, ["peer", "What is this?"], /Ask an agent that can take it: acp$/m, {
      stdin: SHOT,
    });
    model.next = () => ({ text: `\`\`\`json\n${FITTING}\n\`\`\`` });
    assert.equal(
      await machine.ok(["acp", "--schema=verdict.json", "Judge this"], { stdin: SHOT, ...LONG }),
      FITTING,
    );
    assert.deepEqual(model.requests.map((request) => holds(request, SHOT)), [true]);
  },
);

for (const name of ["hermes", "copilot"] as const) {
  Deno.test(
    `real ${name} does not go on without an image that its model turns down`,
    needs(name),
    async () => {
      await using machine = new Machine();
      const model = setUp(name, machine);
      const message = "Could not process image. This model does not support image input.";
      model.next = () => holds(model.requests.at(-1)!, SHOT) ? { status: 400, message } : { text: "Seen." };
      await machine.fails(6, ["peer", "What is this?"], /its model has refused the image/, {
        stdin: SHOT,
        ...LONG,
      });
    },
  );
}

/** An answer by Claude Code's own switch. */
const structured = (json: string) => ({ tool: "StructuredOutput", input: exactValue(json) as object });

for (const where of ["locally", "over SSH"]) {
  Deno.test(`real claude gets an image, a PDF and a schema ${where}`, needs("claude", "sshd"), async () => {
    await using machine = new Machine();
    const model = setUp("claude", machine, where === "locally" ? machine : (await startSshd(machine)).far);
    // Claude Code asks for the tool once by itself, before hail corrects it.
    model.next = () => model.requests.length < 3 ? { text: "Ship it." } : structured(FITTING);
    const flags = [
      "--schema=verdict.json",
      "--context=paper.png",
      ...where === "locally" ? ["--mode=advice"] : [],
    ];
    // A photo's size, which Claude Code scales down.
    machine.write("photo", png(3, 1700));
    const reply = await machine.ok(["peer", ...flags, "--context=photo", "Judge this"], {
      stdin: SHOT,
      ...LONG,
    });
    assert.equal(reply, FITTING.replaceAll(" ", ""));
    assert.equal(model.requests.length, 3);
    assert.match(model.requests[2].userText, /does not fit the schema/);
    for (const request of model.requests) {
      assert.ok(holds(request, SHOT) && holds(request, PAPER) && request.tools.includes("StructuredOutput"));
      assert.equal(request.body!.match(/"type":"image"/g)!.length, 2);
    }
  });
}

Deno.test(
  "real claude is stopped where it would go on without a file, and its last misfit is printed",
  needs("claude"),
  async () => {
    await using machine = new Machine();
    const model = setUp("claude", machine);
    const message =
      "messages.0.content.0.pdf.source.base64.data: A maximum of 100 PDF pages may be provided.";
    model.next = () => holds(model.requests.at(-1)!, PAPER) ? { status: 400, message } : { text: "Seen." };
    await machine.fails(
      6,
      ["peer", "--thread=t", "--context=paper.png", "Read this"],
      /has refused the PDF/,
      LONG,
    );
    const broken = png(4).fill(7, 12, 5000);
    await machine.fails(6, ["peer", "--thread=t", "What is this?"], /cannot read the image/, {
      stdin: broken,
      ...LONG,
    });

    // The refused files are no part of the thread.
    model.next = () => structured('{"verdict":"maybe"}');
    const { code, stdout, stderr } = await machine.hail([
      "peer",
      "--thread=t",
      "--schema=verdict.json",
      "Judge",
    ], LONG);
    assert.deepEqual([code, stdout], [4, '{"verdict":"maybe"}\n']);
    assert.match(stderr, /the reply of peer does not fit the schema:[^]*\/verdict: [^]*second try/);
    assert.doesNotMatch(stderr, /also gets/);
  },
);

for (const where of ["locally", "over SSH"]) {
  Deno.test(`real codex gets images and a schema ${where}`, needs("codex", "sshd"), async () => {
    await using machine = new Machine();
    const model = setUp("codex", machine, where === "locally" ? machine : (await startSshd(machine)).far);
    model.next = ({ assistantText }) => ({ text: assistantText ? FITTING : "Ship it." });
    const mode = where === "locally" ? "action" : "advice";
    const message = `Judge this ${"+ 😀 \\ é= ".repeat(10_000)}end`;
    machine.write("photo", png(3, 1700));
    const args = ["peer", `--mode=${mode}`, "--schema=verdict.json", "--context=photo", "--context=my shot"];
    assert.equal(await machine.ok(args, { stdin: message, ...LONG }), FITTING);
    assert.equal(model.requests.length, 2);
    for (const request of model.requests) {
      assert.ok(holds(request, SHOT) && request.userText.includes(message));
      assert.equal(request.body!.match(/"type":"input_image"/g)!.length, 2);
      assert.deepEqual(JSON.parse(request.body!).text.format.schema, VERDICT_SCHEMA);
    }
  });
}

Deno.test("real codex never goes on without a file unseen", needs("codex"), async () => {
  await using machine = new Machine();
  const model = setUp("codex", machine);
  const broken = { stdin: png(4).fill(7, 12, 5000), ...LONG };
  await machine.fails(2, ["peer", "--context=paper.png", "Read this"], /is a PDF, and hail has no way/);
  model.next = () => ({ hang: true });
  await machine.fails(6, ["peer", "--thread=t", "What is this?"], /cannot read the image/, broken);

  // A resumed conversation shows it only afterwards, in its record.
  model.next = () => ({ text: "Seen." });
  await machine.ok(["peer", "--thread=t", "Then go without"], LONG);
  const { code, stdout, stderr } = await machine.hail(["peer", "--thread=t", "And this?"], broken);
  assert.deepEqual([code, stdout], [4, "Seen.\n"]);
  assert.match(stderr, /could not read the image, and went on without it/);
  await machine.ok(["peer", "--thread=t", "Now?"], { stdin: SHOT, ...LONG });
  assert.ok(holds(model.requests.at(-1)!, SHOT));

  const [known] = JSON.parse((await machine.spawn("codex", ["debug", "models"]).done).stdout).models;
  const models = [{ ...known, slug: "scripted-model", input_modalities: ["text"] }];
  const catalog = machine.write("models.json", JSON.stringify({ models }));
  machine.write(
    ".codex/config.toml",
    `model_catalog_json = "${catalog}"\n${machine.read(".codex/config.toml")}`,
  );
  const before = model.requests.length;
  await machine.fails(6, ["peer", "What is this?"], /scripted-model takes no images/, {
    stdin: SHOT,
    ...LONG,
  });
  assert.equal(model.requests.length, before);
});
