import * as z from "zod";
import { checkMayEnd } from "../calls/access.ts";
import { denyApproval } from "../calls/approval/in_background.ts";
import { optionsHonouredBy } from "../calls/call_settings.ts";
import { listProfiles } from "../calls/list_profiles.ts";
import { requestApproval } from "../calls/submit.ts";
import { adviceEnforcement, PERMISSION_LEVELS } from "../config/agent.ts";
import { loadHumanSettings } from "../config/human.ts";
import { REQUEST_MODES } from "../config/modes.ts";
import { givenOptions } from "../config/profiles.ts";
import { actorOf, callerOf } from "../core/origin.ts";
import { risksIn } from "../decisions/approvals/risks.ts";
import { VERSION } from "../runner/self.ts";
import { lookAtApproval } from "../store/approvals.ts";
import { approvalResult, confirm, hasPersonAtClient } from "./approving.ts";
import { REQUEST, requestIn, timeout } from "./ask_input.ts";
import { defineTool, type ToolTable } from "./tool.ts";

const approval = z.string().describe("The id from hail_prepare");

export const ACTION_TOOLS: ToolTable = {
  hail_prepare: defineTool({
    description:
      "Prepare work with real effects for another agent. Nothing runs: the request is frozen, and you get an id for hail_approve.",
    sets: ["actions"],
    effect: "tells",
    input: {
      ...REQUEST,
      model: z.string().optional(),
      provider: z.string().optional(),
      max_turns: z.int().min(1).max(1e6).optional(),
      timeout,
      permissions: z.enum(PERMISSION_LEVELS).optional(),
      check: z.string().optional().describe("A shell command that must pass afterwards"),
      yolo: z.boolean().optional().describe("Skip the agent's own prompts, if the person approves that too"),
    },
    async run({ model, provider, max_turns: turns, yolo, permissions, check, ...input }, { services }) {
      const options = givenOptions({ model, provider, max_turns: turns?.toString() });
      const request = { ...await requestIn(input, services), options, yolo, permissions, check };
      const { approval, preview: { facts } } = await requestApproval(request, services);
      const { text, data } = approvalResult(approval, services.journal());
      const risks = risksIn(input.message);
      return { text: [text, ...facts].join("\n"), data: { ...data, preview: facts, risks } };
    },
  }),
  hail_approve: defineTool({
    description:
      "Ask the person to confirm a prepared request, here or on their phone. On their yes it runs once. You cannot approve it yourself.",
    sets: ["actions"],
    effect: "asks",
    input: { approval },
    run: ({ approval }, context) => confirm(approval, context, "result"),
  }),
  hail_reject: defineTool({
    description: "End a prepared request without running it.",
    sets: ["actions"],
    effect: "ends",
    input: { approval },
    run({ approval }, { services }) {
      checkMayEnd(services, lookAtApproval(services.journal(), approval).sender, `approval ${approval}`);
      const ended = denyApproval(services.journal(), approval, actorOf(services));
      return approvalResult(ended, services.journal());
    },
  }),
  hail_capabilities: defineTool({
    description: "List the modes, profiles, options and limits that are set up. It starts no agent.",
    sets: ["actions"],
    effect: "read",
    input: {},
    async run(_, context) {
      const { config, environment, face } = context.services;
      const { approveVia, approvalSeconds } = await loadHumanSettings(environment);
      const data = {
        version: VERSION,
        transport: face === "mcp" ? "stdio" : face,
        you: callerOf(context.services),
        modes: REQUEST_MODES,
        agents: [...config.agents.values()].map((agent) => ({
          name: agent.name,
          read_only: adviceEnforcement(agent),
          permissions: agent.permissions,
          options: optionsHonouredBy(agent),
          default_profile: agent.defaultProfile,
        })),
        profiles: await listProfiles(context.services),
        approval: {
          via: approveVia,
          at_this_client: await hasPersonAtClient(context),
          seconds: approvalSeconds,
        },
        context: { max_bytes: config.context.maxBytes, folders: [environment.cwd, ...config.context.roots] },
      };
      return { text: JSON.stringify(data), data };
    },
  }),
};
