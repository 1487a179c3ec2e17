// The rows of the table of endings that come from the source of Copilot CLI, Hermes and OpenClaw.

import assert from "node:assert/strict";
import type { Ending } from "./endings.ts";
import type { ModelRequest, Step } from "./model_server.ts";
import { inTurn } from "./real_agents.ts";

const FULL = ["--permissions", "full"];
const JOB = "Count the files.";
const BUILD = "sleep 2; touch built";

const inOrder = (...steps: Step[]) => (_: ModelRequest, count: number) => steps[count] ?? { text: "Done." };
const isSubagent = ({ userText }: ModelRequest) => !userText.includes("[hail]");

/** The subagent answers once the agent has taken all of `steps`, unless the agent waits for it. */
function withSubagent(steps: Step[], isWaitedFor = false) {
  const started = Promise.withResolvers<void>();
  let taken = 0;
  return async (request: ModelRequest): Promise<Step> => {
    if (isSubagent(request)) return await (isWaitedFor || started.promise), { text: "FORTY-TWO" };
    if (++taken === steps.length) started.resolve();
    return steps[taken - 1] ?? { text: "THE REPORT." };
  };
}

const SPAWN = { tool: "tool_call", input: { id: "sessions_spawn", args: { task: JOB } } };

export const COPILOT_HERMES_OPENCLAW_ENDINGS: Ending[] = [
  {
    when: "a subagent is still at work at the last message",
    only: ["copilot", "hermes", "openclaw"],
    model: () => withSubagent([SPAWN, { text: "Started." }]),
    outcome: "answered",
    reply: "Started.\n\nTHE REPORT.",
    but: {
      copilot: {
        model: () =>
          withSubagent([{
            tool: "task",
            input: {
              name: "job",
              agent_type: "explore",
              description: "A job",
              prompt: JOB,
              mode: "background",
            },
          }, { text: "Started." }]),
      },
      hermes: {
        model: () => withSubagent([{ tool: "delegate_task", input: { goal: JOB } }], true),
        reply: "THE REPORT.",
        check: (_, requests) => assert.match(requests.at(-1)!.toolResults[0], /FORTY-TWO/),
      },
    },
  },
  {
    when: "the agent yields to its subagent without a word",
    only: ["openclaw"],
    model: () => withSubagent([SPAWN, { tool: "sessions_yield", input: {} }]),
    outcome: "answered",
    reply: "THE REPORT.",
  },
  {
    when: "the model expects to hear of a command in the background",
    only: ["copilot", "hermes", "openclaw"],
    model: () =>
      inOrder({ tool: "bash", input: { command: BUILD, description: "A build", mode: "async" } }, {
        text: "Started.",
      }),
    flags: FULL,
    outcome: "cut",
    reply: "Done.",
    says: /did not finish its background work/,
    but: {
      copilot: {
        outcome: "answered",
        reply: "Started.\n\nDone.",
        says: undefined,
        check: (machine) => assert.ok(machine.has("project/built")),
      },
      hermes: {
        model: () =>
          inTurn({ tool: "terminal", input: { command: BUILD, background: true, notify_on_complete: true } }),
      },
      openclaw: { model: () => inTurn({ tool: "exec", input: { command: BUILD, yieldMs: 10 } }) },
    },
  },
  {
    when: "a server is left running",
    only: ["hermes", "openclaw"],
    model: ({ shell }) => {
      const { tool, input } = shell("sleep 20") as { tool: string; input: object };
      return inTurn({ tool, input: { ...input, background: true } });
    },
    outcome: "answered",
    reply: "Done.",
    says: /left a command running in the background/,
  },
  {
    when: "the limit on turns is reached, and the program asks for a summary",
    only: ["hermes"],
    model: ({ write }, machine) =>
      inOrder({ ...write(machine.path("project/new"), "x"), said: "Writing." }, { text: "THE SUMMARY." }),
    flags: ["--max-turns=1"],
    outcome: "out_of_turns",
    reply: "THE SUMMARY.",
    check: async (machine, _, thread) =>
      assert.match(
        await machine.ok(["thread", thread, "--steps"]),
        /Writing\.[^]*Write new[^]*THE SUMMARY/,
      ),
  },
  {
    when: "the model is sent back to check the code that it has changed",
    only: ["hermes"],
    files: { hermes: { "project/pyproject.toml": "[tool.pytest.ini_options]\n" } },
    model: ({ write }, machine) =>
      inOrder(write(machine.path("project/cart.py"), "x = 1\n"), { text: "THE REVIEW." }),
    outcome: "answered",
    reply: "THE REVIEW.\n\nDone.",
  },
  {
    when: "autopilot prompts the model until it says that the task is complete",
    only: ["copilot"],
    model: () => inOrder({ text: "THE REVIEW." }, { tool: "task_complete", input: { summary: "Reviewed." } }),
    flags: [...FULL, "--extra-args=--autopilot"],
    outcome: "answered",
    reply: "THE REVIEW.\n\nReviewed.",
  },
  {
    when: "autopilot runs out of prompts",
    only: ["copilot"],
    model: () => inOrder({ text: "THE REVIEW." }),
    flags: [...FULL, "--extra-args=--autopilot --max-autopilot-continues 1"],
    outcome: "out_of_turns",
    reply: /^THE REVIEW\./,
  },
];
